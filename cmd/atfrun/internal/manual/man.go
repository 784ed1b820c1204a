package manual

import (
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// A Topic is a section of the man page that belongs to no one command.
type Topic struct{ Title, Text string }

// Man returns the man page, in roff.
func Man(app *kong.Node, version string, date time.Time, topics []Topic) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 %s \"%s %s\" \"User Commands\"\n.nh\n.ad l\n",
		strings.ToUpper(app.Name), date.UTC().Format(time.DateOnly), app.Name, roff(version))
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.nf\n", app.Name, roff(firstSentence(app.Help)))
	for _, command := range commands(app) {
		b.WriteString(roff(synopsis(command)) + "\n")
	}
	b.WriteString(".fi\n.SH COMMANDS\n")
	for _, command := range commands(app) {
		writeManCommand(&b, command)
	}
	for _, topic := range topics {
		fmt.Fprintf(&b, ".SH %s\n", strings.ToUpper(topic.Title))
		writeManText(&b, topic.Text)
	}
	return b.String()
}

func writeManCommand(b *strings.Builder, command *kong.Node) {
	fmt.Fprintf(b, ".SS %s\n%s\n", roff(synopsis(command)), roff(command.Help))
	writeManText(b, command.Detail)
	for _, arg := range command.Positional {
		fmt.Fprintf(b, ".TP\n\\fI%s\\fR\n%s\n", roff(placeholder(arg)), roff(describe(arg)))
	}
	for _, section := range sections(command) {
		if section.flags[0].Group != nil {
			fmt.Fprintf(b, ".PP\n%s:\n", roff(section.title))
		}
		for _, flag := range section.flags {
			if flag.Name != "help" {
				fmt.Fprintf(b, ".TP\n\\fB%s\\fR\n%s\n", roff(flagSynopsis(flag)), roff(describe(flag.Value)))
			}
		}
	}
}

func writeManText(b *strings.Builder, text string) {
	for _, block := range blocks(text) {
		b.WriteString(".PP\n")
		if block.verbatim {
			b.WriteString(".RS 2\n.nf\n")
		}
		for _, line := range block.lines {
			b.WriteString(roff(line) + "\n")
		}
		if block.verbatim {
			b.WriteString(".fi\n.RE\n")
		}
	}
}

// roff escapes one line of text, so that what is copied from the page can be typed.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	if strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
