package project

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A kind is the type of a TOML value.
type kind uint8

const (
	kindTable kind = iota
	kindList
	kindString
	kindInteger
	kindFloat
	kindBool
	kindTime
)

func (k kind) String() string {
	return []string{"a table", "a list", "a string", "a whole number", "a fraction", "true or false", "a date or time"}[k]
}

// A value is a part of a TOML document. The library's own decoding keeps neither the
// order of keys nor their lines.
type value struct {
	kind kind
	// key is the value's name in its table, or that of its list.
	key  string
	line int
	// text is a scalar as a command line would have it.
	text string
	// items are those of a list or a table, in their order.
	items []*value
	byKey map[string]*value
}

// parseTree returns the document as a table. An error starts with its line.
func parseTree(text string) (*value, error) {
	data := []byte(text)
	// Only the decoder checks values, and that nothing is defined twice.
	var checked map[string]any
	if err := toml.Unmarshal(data, &checked); err != nil {
		line := 1
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = located.Position()
		}
		advice := adviceFor(strings.Split(text+"\n", "\n")[line-1])
		return nil, fmt.Errorf("%d: not valid TOML: %s", line, cmp.Or(advice, strings.TrimPrefix(err.Error(), "toml: ")))
	}
	var b treeBuilder
	for offset, c := range data {
		if c == '\n' {
			b.lineEnds = append(b.lineEnds, offset)
		}
	}
	root := &value{line: 1}
	var parser unstable.Parser
	parser.Reset(data)
	for table := root; parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = b.reach(root, node)
		case unstable.ArrayTable:
			list := b.reach(root, node)
			table = &value{key: list.key, line: b.line(node.Child())}
			list.kind, list.items = kindList, append(list.items, table)
		default:
			b.fill(b.reach(table, node), node.Value())
		}
	}
	return root, nil
}

// adviceFor names the common mistake in a line, or returns "". The library's words for these
// mislead: for leaks = fail, it expects "false".
func adviceFor(line string) string {
	isValid := func(line string) bool { return toml.Unmarshal([]byte(line), &map[string]any{}) == nil }
	if isValid(line) {
		return ""
	}
	if index := strings.IndexFunc(line, func(c rune) bool { return c > unicode.MaxASCII && unicode.IsSpace(c) }); index >= 0 && !strings.ContainsAny(line[:index], `"'#`) {
		return fmt.Sprintf("%U is no plain space", []rune(line[index:])[0])
	}
	found := regexp.MustCompile(`^\s*[\w.-]+\s*=\s*(?:([\w./*][\w./*:+-]{0,80})|"([ !#-&(-~]{0,200}\\[ !#-&(-~]{0,200})")\s*(?:#.*)?$`).FindStringSubmatch(line)
	switch {
	case found == nil:
		return ""
	case found[2] != "":
		return "a string with backslashes needs single quotes, as in '" + found[2] + "'"
	case strings.EqualFold(found[1], "true") || strings.EqualFold(found[1], "false"):
		return "true and false are in lower case"
	}
	return fmt.Sprintf("a string needs quotes, as in %q", found[1])
}

type treeBuilder struct{ lineEnds []int }

func (b *treeBuilder) line(node *unstable.Node) int {
	before, _ := slices.BinarySearch(b.lineEnds, int(node.Raw.Offset))
	return before + 1
}

// reach returns the value that the node's dotted key names in table, and makes it if need be.
func (b *treeBuilder) reach(table *value, node *unstable.Node) *value {
	for keys := node.Key(); keys.Next(); {
		if table.kind == kindList { // a header continues the last table of a list
			table = table.items[len(table.items)-1]
		}
		key := string(keys.Node().Data)
		if table.byKey == nil {
			table.byKey = map[string]*value{}
		}
		if table.byKey[key] == nil {
			table.byKey[key] = &value{key: key, line: b.line(keys.Node())}
			table.items = append(table.items, table.byKey[key])
		}
		table = table.byKey[key]
	}
	return table
}

func (b *treeBuilder) fill(v *value, node *unstable.Node) {
	v.text = string(node.Data)
	switch node.Kind {
	case unstable.InlineTable:
		for pairs := node.Children(); pairs.Next(); {
			b.fill(b.reach(v, pairs.Node()), pairs.Node().Value())
		}
	case unstable.Array:
		v.kind = kindList
		for elements := node.Children(); elements.Next(); {
			item := &value{key: v.key, line: max(v.line, b.line(elements.Node()))}
			b.fill(item, elements.Node())
			v.items = append(v.items, item)
		}
	case unstable.String:
		v.kind = kindString
	case unstable.Integer:
		number, _ := strconv.ParseInt(v.text, 0, 64) // the decoder has checked it
		v.kind, v.text = kindInteger, strconv.FormatInt(number, 10)
	case unstable.Float:
		v.kind, v.text = kindFloat, strings.ReplaceAll(v.text, "_", "")
	case unstable.Bool:
		v.kind = kindBool
	default:
		v.kind = kindTime
	}
}
