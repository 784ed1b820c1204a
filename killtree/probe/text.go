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
	// Without it, several cells of the matrix are shown as a table. A comparison has none.
	Timelines bool
}

// WriteText writes one report in full, or several side by side with their
// differences marked. Of the signal matrix, a comparison shows only the cells that differ.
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
	c := compare([]*Report{r})
	inGrid := len(c.cells) > 1 && !t.Timelines
	var unable []Result
	for _, result := range r.Probes {
		_, isCell := cellNamed(result.Name)
		switch {
		case isCell && inGrid && (result.Status == Answered || result.Answer == cannotExist):
		case result.Status == Unavailable:
			unable = append(unable, result)
		default:
			t.result(result)
		}
	}
	if grid := c.grid(0); inGrid && len(grid.Rows) > 0 {
		t.WriteString("\n" + grid.Text(t.Color))
		t.notes(gridNotes(r))
	} else {
		t.notes(coresNote(r))
	}
	t.unavailable(unable)
	if !r.Complete {
		t.WriteString("\n")
		t.paragraph("", page.Warn, "The run was interrupted: the remaining probes were not asked.")
	}
}

func (t *terminal) notes(notes []string) {
	if len(notes) > 0 {
		t.WriteString("\n")
	}
	for _, note := range notes {
		t.paragraph("", page.Plain, note)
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
	t.WriteString(c.machineTable().Text(t.Color))
	if len(c.rows) > 0 || len(c.cells) == 0 {
		t.probeComparison(c)
	}
	if len(c.cells) > 0 {
		cells := c.compareCells()
		if len(cells.table.Rows) > 0 {
			t.WriteString("\n" + cells.table.Text(t.Color))
		}
		t.notes(cells.summary)
	}
}

func (t *terminal) probeComparison(c comparison) {
	answers := c.answerTable(func(r Result) page.Cell {
		if r.Status == Answered {
			return page.Cell{Text: r.Answer + " " + r.score()}
		}
		return page.Cell{Text: r.Answer, Tone: r.tone()}
	})
	t.WriteString("\n" + answers.Text(t.Color) + "\n" + differences(answers) + "\n")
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
