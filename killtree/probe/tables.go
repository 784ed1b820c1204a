package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/machine"
	"github.com/atfrun/atfrun/killtree/internal/page"
)

// This file holds the wording and tables that the terminal and HTML share.

func (r Result) tone() page.Tone {
	switch r.Status {
	case Answered:
		return page.Strong
	case Unavailable:
		return page.Muted
	}
	return page.Warn
}

// score says how many trials gave the answer, as "37/60".
func (r Result) score() string {
	if r.Status != Answered {
		return ""
	}
	agreed := 0
	for _, c := range r.Observed {
		if c.Outcome == r.Answer {
			agreed += c.Trials
		}
	}
	return fmt.Sprintf("%d/%d", agreed, r.Trials)
}

// evidence returns a line for each fact that the score leaves out.
func (r Result) evidence() []string {
	var lines []string
	if len(r.Observed) > 1 || r.Status != Answered {
		for n, c := range r.Observed {
			count := fmt.Sprintf("%s ×%d", c.Outcome, c.Trials)
			switch {
			case n > 0 && c.Condition == r.Observed[n-1].Condition:
				lines[len(lines)-1] += ", " + count
			case c.Condition != "":
				lines = append(lines, "With "+c.Condition+": "+count)
			default:
				lines = append(lines, "Observed: "+count)
			}
		}
	}
	if t := r.Timing; t != nil {
		lines = append(lines, fmt.Sprintf("Time %s: median %.3f ms, p95 %.3f ms, longest %.3f ms", t.Of, t.MedianMS, t.P95MS, t.MaxMS))
	}
	if c := r.Control; c != nil {
		lines = append(lines, fmt.Sprintf("Control, passed %d/%d: %s", c.Passed, c.Trials, c.Description))
	}
	return lines
}

type titledTimeline struct {
	title string
	table page.Table
}

func (r Result) timelines() []titledTimeline {
	var all []titledTimeline
	add := func(title string, events []Event) {
		table := page.Table{Header: []string{"ms", "process", "event"}}
		for _, e := range events {
			what := page.Cell{Text: e.What}
			if strings.HasPrefix(e.What, "←") {
				what.Tone = page.Strong
			}
			table.Add(page.Cell{Text: fmt.Sprintf("%.3f", e.AtMS), Tone: page.Muted, Right: true}, page.Cell{Text: e.Process}, what)
		}
		if len(events) > 0 {
			all = append(all, titledTimeline{title, table})
		}
	}
	add("One trial", r.Timeline)
	if r.Control != nil {
		add("One control", r.Control.Timeline)
	}
	return all
}

// A comparison lines up the results of several reports by probe.
type comparison struct {
	reports  []*Report
	machines []machine.Info
	labels   []string
	rows     []comparedProbe // the named probes
	cells    []comparedCell
}

type comparedProbe struct {
	Probe
	results []*Result // one for each report; nil where it lacks the probe
}

func compare(reports []*Report) comparison {
	c := comparison{reports: reports}
	var rows []comparedProbe
	rowOf := map[string]int{}
	for column, report := range reports {
		c.machines = append(c.machines, report.Machine)
		for n := range report.Probes {
			result := &report.Probes[n]
			if _, known := rowOf[result.Name]; !known {
				rowOf[result.Name] = len(rows)
				rows = append(rows, comparedProbe{result.Probe, make([]*Result, len(reports))})
			}
			rows[rowOf[result.Name]].results[column] = result
		}
	}
	for _, row := range rows {
		if at, isCell := cellNamed(row.Name); isCell {
			c.cells = append(c.cells, comparedCell{at, row})
		} else {
			c.rows = append(c.rows, row)
		}
	}
	c.labels = machine.Labels(c.machines)
	return c
}

// machineTable says where and when each report was made.
func (c comparison) machineTable() page.Table {
	table := page.Machines(c.machines...)
	cells := []page.Cell{{Text: "Date"}}
	for _, r := range c.reports {
		cell := page.Cell{Text: r.Date.UTC().Format("2006-01-02 15:04 UTC")}
		if !r.Complete {
			cell.Text, cell.Tone = cell.Text+", interrupted", page.Warn
		}
		cells = append(cells, cell)
	}
	table.Add(cells...)
	return table
}

// answerTable marks the probes whose answers differ. A result without an answer
// never counts as a difference.
func (c comparison) answerTable(cell func(Result) page.Cell) page.Table {
	table := page.Table{Header: slices.Insert(slices.Clone(c.labels), 0, "probe")}
	for _, row := range c.rows {
		var cells []page.Cell
		for _, r := range row.results {
			if r == nil {
				cells = append(cells, answerCell(nil))
				continue
			}
			value := cell(*r)
			value.Key, value.Absent = r.Answer, r.Status != Answered
			cells = append(cells, value)
		}
		table.Compare(page.Cell{Text: row.Name, Note: row.Question, Anchor: row.Name}, cells...)
	}
	return table
}

func differences(table page.Table) string {
	switch n := table.Differences(); n {
	case 0:
		return "No answers differ."
	case 1:
		return "The answers to 1 probe differ (≠)."
	default:
		return fmt.Sprintf("The answers to %d probes differ (≠).", n)
	}
}

// A finding is what one or more machines found in common.
type finding struct {
	labels []string
	result *Result
}

// findings groups a probe's results by their answer, or their reason for none.
func (c comparison) findings(row comparedProbe) []finding {
	var found []finding
	for column, r := range row.results {
		if r == nil {
			continue
		}
		at := slices.IndexFunc(found, func(f finding) bool { return f.result.Answer == r.Answer && f.result.Reason == r.Reason })
		if at < 0 {
			at, found = len(found), append(found, finding{result: r})
		}
		found[at].labels = append(found[at].labels, c.labels[column])
	}
	return found
}
