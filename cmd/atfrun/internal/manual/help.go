package manual

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

const (
	width = 80
	// flagColumn is where the description of a flag starts.
	flagColumn    = 28
	commandColumn = 15
)

// Overview returns the help of the program as a whole.
func Overview(app *kong.Node, about string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage: %s [COMMAND] [FLAGS] [ARGUMENTS]\n", app.Name)
	writeText(&b, app.Help)
	b.WriteString("\nCommands:\n")
	for _, command := range commands(app) {
		writeRow(&b, command.Name, commandColumn, command.Help)
	}
	writeText(&b, about)
	return b.String()
}

// Help returns the help of one command.
func Help(command *kong.Node) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage: %s\n", synopsis(command))
	writeText(&b, command.Help)
	writeText(&b, command.Detail)
	if len(command.Positional) > 0 {
		b.WriteString("\nArguments:\n")
	}
	for _, arg := range command.Positional {
		writeRow(&b, placeholder(arg), flagColumn, describe(arg))
	}
	for _, section := range sections(command) {
		fmt.Fprintf(&b, "\n%s:\n", section.title)
		for _, flag := range section.flags {
			name := flagSynopsis(flag)
			if flag.Short == 0 {
				name = "    " + name
			}
			writeRow(&b, name, flagColumn, describe(flag.Value))
		}
	}
	return b.String()
}

func writeText(b *strings.Builder, text string) {
	introduced := false
	for _, block := range blocks(text) {
		if !introduced || !block.verbatim {
			b.WriteByte('\n')
		}
		introduced = strings.HasSuffix(block.lines[len(block.lines)-1], ":")
		if block.verbatim {
			b.WriteString("  " + strings.Join(block.lines, "\n  ") + "\n")
		} else {
			writeWrapped(b, strings.Join(block.lines, " "), 0)
		}
	}
}

func writeRow(b *strings.Builder, name string, column int, text string) {
	if name = "  " + name; len(name)+2 > column {
		b.WriteString(name + "\n")
		name = ""
	}
	fmt.Fprintf(b, "%-*s", column, name)
	writeWrapped(b, text, column)
}

// writeWrapped fills lines with text, starting at the column indent, which the
// first line has already reached.
func writeWrapped(b *strings.Builder, text string, indent int) {
	column := indent
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
		case column+1+len(word) >= width:
			b.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += len(word)
	}
	b.WriteByte('\n')
}
