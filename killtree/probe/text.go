package probe

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// TextOptions says how to write for a terminal.
type TextOptions struct {
	Color bool
	// Timelines adds to each result the timeline of one trial and one control.
	// A comparison has none.
	Timelines bool
}

// WriteText writes one report in full, or several side by side with their
// differences marked.
func WriteText(w io.Writer, opts TextOptions, reports ...*Report) error {
	t := terminal{TextOptions: opts}
	if len(reports) == 1 {
		t.report(reports[0])
	} else {
		t.comparison(compare(reports))
	}
	_, err := io.WriteString(w, t.String())
	return err
}

type terminal struct {
	TextOptions
	strings.Builder
}

func (t *terminal) paragraph(indent string, tone page.Tone, text string) {
	t.WriteString(tone.Paragraph(indent, text, t.Color))
}

func (t *terminal) report(r *Report) {
	t.paragraph("", page.Plain, r.Machine.String())
	var reasons []string
	unable := map[string][]string{}
	for _, result := range r.Probes {
		if result.Status != Unavailable {
			t.result(result)
			continue
		}
		if unable[result.Reason] == nil {
			reasons = append(reasons, result.Reason)
		}
		unable[result.Reason] = append(unable[result.Reason], result.Name)
	}
	for _, reason := range reasons {
		t.WriteString("\n")
		t.paragraph("", page.Plain, "Cannot run here, because "+reason+":")
		t.paragraph("  ", page.Muted, strings.Join(unable[reason], ", "))
	}
	if !r.Complete {
		t.WriteString("\n")
		t.paragraph("", page.Warn, "The run was interrupted: the remaining probes were not asked.")
	}
}

func (t *terminal) result(r Result) {
	tone := r.tone()
	if r.Status == Answered {
		tone = page.Good
	}
	heading := page.Strong.Paint(r.Name, t.Color) + "  ->  " + tone.Paint(r.Answer, t.Color)
	if score := r.score(); score != "" {
		heading += "  [" + score + "]"
	}
	t.WriteString("\n" + heading + "\n")
	t.paragraph("  ", page.Plain, r.Question)
	t.paragraph("  ", page.Warn, r.Reason)
	for _, line := range r.evidence() {
		t.paragraph("    ", page.Muted, line)
	}
	t.paragraph("  ", page.Plain, r.Meaning)
	if !t.Timelines {
		return
	}
	for _, timeline := range r.timelines() {
		t.WriteString("\n  " + timeline.title + ":\n")
		for line := range strings.Lines(timeline.table.Text(t.Color)) {
			t.WriteString("    " + line)
		}
	}
}

func (t *terminal) comparison(c comparison) {
	answers := c.answerTable(func(r Result) page.Cell {
		if r.Status == Answered {
			return page.Cell{Text: r.Answer + " " + r.score()}
		}
		return page.Cell{Text: r.Answer, Tone: r.tone()}
	})
	t.WriteString(c.machineTable().Text(t.Color) + "\n" + answers.Text(t.Color) + "\n" + differences(answers) + "\n")
	for n, row := range c.rows {
		inconclusive := slices.ContainsFunc(row.results, func(r *Result) bool { return r != nil && r.Status == Inconclusive })
		if !answers.Rows[n].Differs && !inconclusive {
			continue
		}
		t.WriteString("\n" + page.Strong.Paint(row.Name, t.Color) + "\n")
		t.paragraph("  ", page.Plain, row.Question)
		for _, f := range c.findings(row) {
			t.paragraph("  ", f.result.tone(), strings.Join(f.labels, ", ")+": "+f.result.Answer)
			t.paragraph("    ", page.Plain, cmp.Or(f.result.Meaning, f.result.Reason))
		}
	}
}
