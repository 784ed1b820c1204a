package page

import (
	_ "embed"
	"fmt"
	"io"
	"strings"
)

//go:embed style.css
var style string

// HTML is markup that is safe to put in a page as it stands.
type HTML string

// escape turns text into markup, for an element's content or a quoted attribute.
func escape(text string) HTML {
	var markup strings.Builder
	for _, r := range Printable(text) {
		if strings.ContainsRune(`<>&"'`, r) {
			fmt.Fprintf(&markup, "&#%d;", r)
		} else {
			markup.WriteRune(r)
		}
	}
	return HTML(markup.String())
}

// Markup is fmt.Sprintf for markup: every argument is escaped, unless it is
// HTML already or a plain number.
func Markup(format HTML, args ...any) HTML {
	safe := make([]any, len(args))
	for n, arg := range args {
		switch arg.(type) {
		case HTML, int, int64, float64:
			safe[n] = arg
		default:
			safe[n] = escape(fmt.Sprint(arg))
		}
	}
	return HTML(fmt.Sprintf(string(format), safe...))
}

// Write writes a whole page, which loads nothing and runs no script.
//
// Besides the tones, its style sheet has the classes lede, card, grid (of
// cards or figures) and series0 to series9, which set the current colour for a
// plot's lines. A plot takes its other colours from --ink, --muted and --line.
func Write(w io.Writer, title string, body ...HTML) error {
	var page strings.Builder
	page.WriteString(string(Markup(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%[1]s</title>
<style>
%[2]s</style>
</head>
<body>
<main>
<h1>%[1]s</h1>
`, title, HTML(style))))
	for _, part := range body {
		page.WriteString(string(part) + "\n")
	}
	page.WriteString("</main>\n</body>\n</html>\n")
	_, err := io.WriteString(w, page.String())
	return err
}

// Class is the tone's class in the style sheet.
func (t Tone) Class() string {
	return [...]string{Plain: "plain", Good: "good", Warn: "warn", Bad: "bad", Muted: "muted", Strong: "strong"}[t]
}

// HTML is the table as markup. It scrolls by itself on a narrow screen.
func (t Table) HTML() HTML {
	var markup strings.Builder
	put := func(format HTML, args ...any) { markup.WriteString(string(Markup(format, args...))) }
	put(`<div class="scroll"><table>`)
	if t.Header != nil {
		put("<thead><tr>")
		for _, cell := range t.headerRow().Cells {
			put(`<th scope="col" class="%s">%s</th>`, cell.class(), cell.Text)
		}
		put("</tr></thead>")
	}
	put("<tbody>\n")
	for _, row := range t.Rows {
		if row.Heading != "" {
			put(`<tr class="heading"><th colspan="%d">%s</th></tr>`, len(row.Cells), row.Heading)
		}
		mark := HTML("")
		if row.Differs {
			put(`<tr class="differs">`)
			mark = `<span class="mark" title="The machines differ">` + differsMark + `</span> `
		} else {
			put("<tr>")
		}
		for n, cell := range row.Cells {
			if n == 0 {
				put(`<th scope="row" class="%s">%s%s</th>`, cell.class(), mark, cell.content())
			} else {
				put(`<td class="%s">%s</td>`, cell.class(), cell.content())
			}
		}
		put("</tr>\n")
	}
	put("</tbody></table></div>")
	return HTML(markup.String())
}

func (c Cell) class() string {
	if c.Right {
		return c.Tone.Class() + " right"
	}
	return c.Tone.Class()
}

func (c Cell) content() HTML {
	content := escape(c.Text)
	if c.Anchor != "" {
		content = Markup(`<a href="#%s">%s</a>`, c.Anchor, content)
	}
	if c.Note != "" {
		content += Markup("<small>%s</small>", c.Note)
	}
	return content
}
