package probe

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// WriteHTML writes one self-contained page: the answers of one report or of several
// side by side, and then the evidence for each.
func WriteHTML(w io.Writer, reports ...*Report) error {
	c := compare(reports)
	answers := c.answerTable(func(r Result) page.Cell {
		return page.Cell{Text: r.Answer, Tone: r.tone(), Note: r.score()}
	})
	lede := "Each answer was observed in a repeated experiment with a control. The figure under it counts the trials that gave it."
	if len(reports) > 1 && len(c.rows) > 0 {
		lede += " " + differences(answers)
	}
	body := []page.HTML{page.Markup(`<p class="lede">%s</p>`, lede), c.machineTable().HTML()}
	if len(c.rows) > 0 {
		body = append(body, "<h2>Answers</h2>", answers.HTML())
	}
	if len(c.cells) > 0 {
		body = append(body, c.matrixHTML()...)
	}
	if evidence := slices.Concat(c.rows, c.cellsWithEvidence()); len(evidence) > 0 {
		body = append(body, "<h2>Evidence</h2>")
		for _, row := range evidence {
			body = append(body, c.card(row)...)
		}
	}
	return page.Write(w, "Kernel probes: "+strings.Join(c.labels, ", "), body...)
}

// matrixHTML shows where the machines differ, and then each machine's whole matrix.
func (c comparison) matrixHTML() []page.HTML {
	parts := []page.HTML{"<h2>The signal matrix</h2>"}
	add := func(table page.Table, notes []string) {
		if len(table.Rows) > 0 {
			parts = append(parts, page.Markup(`<div class="matrix">%s</div>`, table.HTML()))
		}
		for _, note := range notes {
			parts = append(parts, page.Markup("<p>%s</p>", note))
		}
	}
	if len(c.reports) == 1 {
		add(c.grid(0), gridNotes(c.reports[0]))
		return parts
	}
	cells := c.compareCells()
	add(cells.table, cells.summary)
	for column, report := range c.reports {
		if grid := c.grid(column); len(grid.Rows) > 0 {
			parts = append(parts, page.Markup("<details><summary>Every cell on %s</summary>", c.labels[column]))
			add(grid, gridNotes(report))
			parts = append(parts, "</details>")
		}
	}
	return parts
}

// cellsWithEvidence returns the cells whose timelines a page has. Of those that differ
// only in their signal, and have the same answers, the first stands for all.
func (c comparison) cellsWithEvidence() []comparedProbe {
	var rows []comparedProbe
	for _, same := range groupBy(c.cells, func(row comparedCell) string {
		key := []string{string(row.disposition), string(row.state)}
		for _, r := range row.results {
			key = append(key, answerCell(r).Text)
		}
		return fmt.Sprintf("%q", key)
	}) {
		rows = append(rows, same[0].comparedProbe)
	}
	return rows
}

func (c comparison) card(row comparedProbe) []page.HTML {
	card := []page.HTML{page.Markup(`<section class="card" id="%[1]s"><h3>%[1]s</h3><p>%[2]s</p>`, row.Name, row.Question)}
	for _, f := range c.findings(row) {
		r := f.result
		card = append(card, page.Markup(`<p><span class="%s">%s: %s.</span> %s</p>`,
			r.tone().Class(), strings.Join(f.labels, ", "), r.Answer, sentence(cmp.Or(r.Meaning, r.Reason))))
	}
	for column, r := range row.results {
		if r != nil && r.Status != Unavailable {
			card = append(card, details(c.labels[column], *r)...)
		}
	}
	return append(card, "</section>")
}

func details(label string, r Result) []page.HTML {
	parts := []page.HTML{page.Markup("<details><summary>Trials and timelines on %s</summary><ul>", label)}
	for _, line := range r.evidence() {
		parts = append(parts, page.Markup("<li>%s</li>", line))
	}
	parts = append(parts, `</ul><div class="grid wide">`)
	for _, timeline := range r.timelines() {
		parts = append(parts, page.Markup("<div><h3>%s</h3>%s</div>", timeline.title, timeline.table.HTML()))
	}
	return append(parts, "</div></details>")
}

// sentence gives text that is worded as an error a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
