package project

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
		return nil, fmt.Errorf("%d: not valid TOML: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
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
