package bench

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/page"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

const matrixKey = "A time is the median from the order to kill until the whole tree was gone. " +
	"“9 left” counts survivors, at worst; “(2/10)” means that only some trials left any."

// duration prints milliseconds to about three figures.
func duration(ms float64) string {
	switch {
	case ms < 9.995:
		return fmt.Sprintf("%.2fms", ms)
	case ms < 99.95:
		return fmt.Sprintf("%.1fms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0fms", ms)
	}
	return fmt.Sprintf("%.2fs", ms/1000)
}

func number(text string) page.Cell { return page.Cell{Text: text, Right: true} }

func absent() page.Cell { return page.Cell{Text: "-", Tone: page.Muted, Absent: true, Right: true} }

func optional(ms *float64) page.Cell {
	if ms == nil {
		return absent()
	}
	return number(duration(*ms))
}

// outcome shows survivors if there were any, and only otherwise a time.
func outcome(r Result) page.Cell {
	if r.ended() {
		return page.Cell{Text: duration(*r.Median), Tone: page.Good, Key: "ended", Right: true}
	}
	cell := page.Cell{Text: fmt.Sprintf("%d left", r.Survivors), Tone: page.Bad, Key: "lost", Right: true}
	if 0 < r.Lost && r.Lost < len(r.Trials) {
		cell.Text += fmt.Sprintf(" (%d/%d)", r.Lost, len(r.Trials))
	}
	return cell
}

// catalogue describes the shapes that this program knows.
func (g grid) catalogue() page.Table {
	var table page.Table
	for _, name := range g.shapes {
		if shape, err := shapes.Find(name); err == nil {
			table.Add(page.Cell{Text: shape.Name}, page.Cell{Text: shape.Summary, Tone: page.Muted})
		}
	}
	return table
}

func (g grid) scoreCell(strategy string) page.Cell {
	ended, lost := g.score(strategy)
	if len(ended)+len(lost) == 0 {
		return absent()
	}
	cell := page.Cell{Text: fmt.Sprintf("%d of %d", len(ended), len(ended)+len(lost)), Tone: page.Warn, Right: true}
	if len(lost) == 0 {
		cell.Tone = page.Good
	}
	return cell
}

// matrix has a row for each tree and a column for each strategy.
func (g grid) matrix() page.Table {
	table := page.Table{Header: append([]string{"shape", "size"}, g.strategies...)}
	row := func(name page.Cell, size string, cell func(strategy string) page.Cell) {
		cells := []page.Cell{name, number(size)}
		for _, s := range g.strategies {
			cells = append(cells, cell(s))
		}
		table.Add(cells...)
	}
	for _, t := range g.trees {
		row(page.Cell{Text: t.shape}, strconv.Itoa(t.size), func(s string) page.Cell {
			if result, ok := g.at(s, t); ok {
				return outcome(result)
			}
			return absent()
		})
	}
	row(page.Cell{Text: "shapes ended", Tone: page.Strong}, "", g.scoreCell)
	row(page.Cell{Text: "cost of a start", Tone: page.Strong}, "", func(s string) page.Cell { return number(duration(g.startCost(s))) })
	return table
}

// details has every figure of every result.
func (r *Report) details() page.Table {
	table := page.Table{Header: []string{"shape", "size", "strategy", "trials", "median", "p95", "spread", "÷ killpg", "start"}}
	for _, result := range r.Results {
		ratio := absent()
		if result.VsKillpg != nil {
			ratio = number(fmt.Sprintf("%.2f", *result.VsKillpg))
		}
		table.Add(page.Cell{Text: result.Shape}, number(strconv.Itoa(result.Size)), page.Cell{Text: result.Strategy},
			number(strconv.Itoa(len(result.Trials))), outcome(result), optional(result.P95), optional(result.Spread),
			ratio, number(duration(result.Start)))
	}
	return table
}

// glossary explains the baselines, what auto picked, and the user's killers and command.
func (r *Report) glossary() page.Table {
	var table page.Table
	for _, s := range r.Strategies {
		text := s.Summary
		switch {
		case s.Killer:
			text = "your killer: " + text
		case s.Baseline:
			text = "baseline: " + text
		}
		if text != "" {
			table.Add(page.Cell{Text: s.Name}, page.Cell{Text: text, Tone: page.Muted})
		}
	}
	if len(r.Command) > 0 {
		table.Add(page.Cell{Text: commandShape}, page.Cell{Text: fmt.Sprintf("%q", r.Command), Tone: page.Muted})
	}
	return table
}

// conditions says how the run went, in a sentence.
func (r *Report) conditions() string {
	fewest, most := 0, 0
	for i, result := range r.Results {
		if n := len(result.Trials); i == 0 {
			fewest, most = n, n
		} else {
			fewest, most = min(fewest, n), max(most, n)
		}
	}
	text := fmt.Sprintf("Trials of each: %d", fewest)
	if most != fewest {
		text += fmt.Sprintf(" to %d", most)
	}
	if r.Leak {
		text += ", after the root had exited"
	}
	if r.Crowd > 0 {
		text += fmt.Sprintf(", among %d bystanders, of which %d died", r.Crowd, r.Harmed)
	}
	return text + "."
}

// warning says why the results may mislead, or is empty.
func (r *Report) warning() string {
	var parts []string
	if !r.Complete {
		parts = append(parts, "The run was cut short.")
	}
	if r.Harmed > 0 {
		parts = append(parts, fmt.Sprintf("%d bystanders were killed during the run.", r.Harmed))
	}
	return strings.Join(parts, " ")
}
