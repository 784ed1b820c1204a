// Package manual writes help, the man page and shell completions, all from the
// model that kong parses with, so that they always match the flags.
//
// A command's Help method returns paragraphs that blank lines separate. Lines
// that start with a tab are shown as they are. The tag complete:"..." on a flag
// or an argument offers "file", "dir", "case", "command", "strategy",
// "interface", or a list of words.
package manual

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
)

func commands(app *kong.Node) []*kong.Node {
	return slices.DeleteFunc(slices.Clone(app.Children), func(n *kong.Node) bool { return n.Hidden })
}

// flags returns the command's own flags, and then --help.
func flags(command *kong.Node) []*kong.Flag {
	groups := command.AllFlags(true)
	slices.Reverse(groups)
	return slices.Concat(groups...)
}

// A section is a heading with its flags.
type section struct {
	title string
	flags []*kong.Flag
}

// sections groups the command's flags by their group tag, in order of first use.
func sections(command *kong.Node) []section {
	var all []section
	for _, flag := range flags(command) {
		title := "Flags"
		if flag.Group != nil {
			title = flag.Group.Title
		}
		index := slices.IndexFunc(all, func(s section) bool { return s.title == title })
		if index < 0 {
			index, all = len(all), append(all, section{title: title})
		}
		all[index].flags = append(all[index].flags, flag)
	}
	return all
}

func takesValue(flag *kong.Flag) bool { return !flag.IsBool() && !flag.IsCounter() }

func placeholder(v *kong.Value) string {
	if v.Tag.PlaceHolder != "" {
		return v.Tag.PlaceHolder
	}
	return strings.ToUpper(v.Name)
}

func argumentSynopsis(arg *kong.Value) string {
	text := placeholder(arg)
	if arg.IsCumulative() {
		text += "..."
	}
	if !arg.Required {
		text = "[" + text + "]"
	}
	return text
}

func synopsis(command *kong.Node) string {
	words := []string{command.FullPath()}
	if len(command.Flags) > 0 {
		words = append(words, "[FLAGS]")
	}
	for _, arg := range command.Positional {
		if arg.Passthrough && len(command.Flags) > 0 {
			words = append(words, "[--]")
		}
		words = append(words, argumentSynopsis(arg))
	}
	if slices.ContainsFunc(command.Flags, func(f *kong.Flag) bool { return f.Name == "args" }) {
		words = append(words, "[-- ARG...]")
	}
	return strings.Join(words, " ")
}

func flagSynopsis(flag *kong.Flag) string {
	text := "--" + flag.Name
	if flag.Short != 0 {
		text = "-" + string(flag.Short) + ", " + text
	}
	if takesValue(flag) {
		text += " " + placeholder(flag.Value)
	}
	return text
}

func describe(v *kong.Value) string {
	if v.HasDefault && v.Default != "" {
		return v.Help + " Default: " + v.Default + "."
	}
	return v.Help
}

// A block is a paragraph, or a run of lines to be shown as they are.
type block struct {
	lines    []string
	verbatim bool
}

func blocks(text string) []block {
	var all []block
	gap := true
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\n")
		if strings.TrimSpace(line) == "" {
			gap = true
			continue
		}
		verbatim := line[0] == '\t' || line[0] == ' '
		if gap || all[len(all)-1].verbatim != verbatim {
			all = append(all, block{verbatim: verbatim})
		}
		last := &all[len(all)-1]
		last.lines, gap = append(last.lines, strings.TrimPrefix(line, "\t")), false
	}
	return all
}

// A completionKind is what the shell is to offer, other than words from a list.
type completionKind string

const (
	completeFile    completionKind = "file"
	completeDir     completionKind = "dir"
	completeCase    completionKind = "case"
	completeCommand completionKind = "command"
)

// completion returns one of the kinds above, or else the words to offer.
func completion(v *kong.Value) (kind completionKind, words []string) {
	switch tag := completionKind(v.Tag.Get("complete")); tag {
	case completeFile, completeDir, completeCase, completeCommand:
		return tag, nil
	case "strategy":
		for _, strategy := range append([]killtree.Strategy{killtree.Auto}, killtree.Strategies()...) {
			words = append(words, strategy.String())
		}
		return "", words
	case "interface":
		return "", interfaceNames()
	case "":
		if v.Enum != "" {
			return "", v.EnumSlice()
		}
		if name := placeholder(v); name == "FILE" || name == "DIR" {
			return completionKind(strings.ToLower(name)), nil
		}
		return "", nil
	default:
		return "", strings.Split(string(tag), ",")
	}
}

func interfaceNames() (names []string) {
	for _, kind := range model.Interfaces() {
		names = append(names, kind.String())
	}
	return names
}

// Interfaces names the kinds of test program, for use in a sentence.
func Interfaces() string {
	names := interfaceNames()
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// firstSentence shortens a help text for a completion menu.
func firstSentence(text string) string {
	text, _, _ = strings.Cut(text, ". ")
	return strings.TrimSuffix(text, ".")
}
