package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// This file lays out the cells of the signal matrix. There are hundreds, but few
// kinds of signal, so the signals that behave alike share their rows.

// answerWidth fits any single effect, and three machines in 120 columns.
const answerWidth = len(string(dumpsCore) + string(afterUnblock))

// A comparedCell is a comparedProbe that is a cell.
type comparedCell struct {
	cell
	comparedProbe
}

// A cellAnswers holds what is shown for some cells: the answer of each machine.
type cellAnswers struct {
	order   []sig
	answers map[cell][]page.Cell
}

func (a *cellAnswers) add(c cell, answers ...page.Cell) {
	if a.answers == nil {
		a.answers = map[cell][]page.Cell{}
	}
	if !slices.Contains(a.order, c.signal) {
		a.order = append(a.order, c.signal)
	}
	a.answers[c] = answers
}

// alike groups the signals that have the same cells with the same answers.
func (a *cellAnswers) alike() [][]sig {
	return groupBy(a.order, func(s sig) string {
		var key strings.Builder
		for _, d := range dispositions() {
			key.WriteString(a.rowKey(s, d))
		}
		return key.String()
	})
}

func (a *cellAnswers) key(c cell) string { return fmt.Sprintf("%#v", a.answers[c]) }

func (a *cellAnswers) rowKey(s sig, d disposition) string {
	var key strings.Builder
	for _, state := range targetStates() {
		key.WriteString(a.key(cell{s, d, state}))
	}
	return key.String()
}

// groupBy keeps the order in which the keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func answerCell(r *Result) page.Cell {
	switch {
	case r == nil:
		return page.Cell{Text: "not asked", Tone: page.Muted, Absent: true}
	case r.Status == Answered:
		return page.Cell{Text: r.Answer}
	}
	return page.Cell{Text: r.Answer, Tone: r.tone(), Absent: true}
}

// grid is one machine's matrix: dispositions down, and states across. It leaves out
// the signals of which no cell can run there.
func (c comparison) grid(column int) page.Table {
	runs := map[sig]bool{}
	for _, row := range c.cells {
		if r := row.results[column]; r != nil && r.Answer != cannotRun {
			runs[row.signal] = true
		}
	}
	var all cellAnswers
	asked := map[targetState]bool{}
	for _, row := range c.cells {
		if r := row.results[column]; r != nil && runs[row.signal] {
			asked[row.state] = true
			all.add(row.cell, answerCell(r))
		}
	}
	states := slices.DeleteFunc(targetStates(), func(s targetState) bool { return !asked[s] })
	table := page.Table{Header: []string{""}, CellWidth: answerWidth}
	for _, state := range states {
		table.Header = append(table.Header, string(state))
	}
	for _, signals := range all.alike() {
		heading := join(signals, " ")
		for _, d := range dispositions() {
			cells := make([]page.Cell, len(states))
			for n, state := range states {
				if answer := all.answers[cell{signals[0], d, state}]; answer != nil {
					cells[n] = answer[0]
				}
			}
			if slices.ContainsFunc(cells, func(c page.Cell) bool { return c.Text != "" }) {
				table.Rows = append(table.Rows, page.Row{Heading: heading, Cells: slices.Insert(cells, 0, page.Cell{Text: "  " + string(d)})})
				heading = ""
			}
		}
	}
	return table
}

// A cellComparison is where the machines' matrices differ.
type cellComparison struct {
	table page.Table
	// summary counts the cells, and names what could not be compared.
	summary []string
}

func (c comparison) compareCells() cellComparison {
	columns, notes := c.columnsWithCells()
	// A machine that could dump no core cannot be said to differ by not dumping one.
	key := strings.NewReplacer()
	for _, n := range columns {
		if why := c.reports[n].CoresOff; why != "" {
			key = strings.NewReplacer(string(dumpsCore), string(dies))
			notes = append(notes, fmt.Sprintf("Core dumps are not compared. On %s they were off: %s.", c.labels[n], why))
		}
	}
	var differing cellAnswers
	compared := 0
	for _, row := range c.cells {
		var answers []page.Cell
		var keys []string
		for _, n := range columns {
			answer := answerCell(row.results[n])
			if answers = append(answers, answer); !answer.Absent {
				keys = append(keys, key.Replace(answer.Text))
			}
		}
		if len(keys) > 1 {
			compared++
		}
		if len(slices.Compact(keys)) > 1 {
			differing.add(row.cell, answers...)
		}
	}
	table := page.Table{Header: []string{"", ""}, Rows: differing.mergedRows(), CellWidth: answerWidth}
	for _, n := range columns {
		table.Header = append(table.Header, c.labels[n])
	}
	count := fmt.Sprintf("Of the %d cells of the signal matrix that two machines answered, %d differ.", compared, len(differing.answers))
	return cellComparison{table, slices.Insert(notes, 0, count)}
}

// columnsWithCells returns the machines that answered any cell, and a note for each
// that answered none or left some inconclusive.
func (c comparison) columnsWithCells() (columns []int, notes []string) {
	for n, label := range c.labels {
		var reason string
		counts := map[Status]int{}
		for _, row := range c.cells {
			if r := row.results[n]; r != nil {
				counts[r.Status]++
				reason = cmp.Or(reason, r.Reason)
			}
		}
		if counts[Answered] == 0 {
			notes = append(notes, fmt.Sprintf("%s answered none: %s.", label, cmp.Or(reason, "none was asked")))
			continue
		}
		columns = append(columns, n)
		if counts[Inconclusive] > 0 {
			notes = append(notes, fmt.Sprintf("%s left %d inconclusive; --compare with its file alone says why.", label, counts[Inconclusive]))
		}
	}
	return columns, notes
}

// mergedRows has one row for the dispositions and states that have the same answers.
func (a *cellAnswers) mergedRows() []page.Row {
	type block struct {
		dispositions []disposition
		state        targetState
		cell         cell // any of its cells
	}
	var rows []page.Row
	for _, signals := range a.alike() {
		var blocks []block
		for _, state := range targetStates() {
			at := func(d disposition) cell { return cell{signals[0], d, state} }
			present := slices.DeleteFunc(dispositions(), func(d disposition) bool { return a.answers[at(d)] == nil })
			for _, same := range groupBy(present, func(d disposition) string { return a.key(at(d)) }) {
				blocks = append(blocks, block{same, state, at(same[0])})
			}
		}
		slices.SortStableFunc(blocks, func(a, b block) int {
			return slices.Index(dispositions(), a.dispositions[0]) - slices.Index(dispositions(), b.dispositions[0])
		})
		heading := join(signals, " ")
		for _, same := range groupBy(blocks, func(b block) string { return join(b.dispositions, ",") + a.key(b.cell) }) {
			var states []targetState
			for _, b := range same {
				states = append(states, b.state)
			}
			names := []page.Cell{{Text: "  " + join(same[0].dispositions, ",")}, {Text: statesText(states)}}
			rows = append(rows, page.Row{Heading: heading, Cells: append(names, a.answers[same[0].cell]...)})
			heading = ""
		}
	}
	return rows
}

func statesText(states []targetState) string {
	if len(states) == len(targetStates())-1 && !slices.Contains(states, asZombie) {
		return "any but zombie"
	}
	return join(states, ",")
}

// gridNotes says how to read one machine's grid.
func gridNotes(r *Report) []string {
	notes := []string{`An effect came at once, unless it came "after" the step that released the target; until then the signal was pending. Unless an answer says that kill failed, it succeeded.`}
	return append(notes, coresNote(r)...)
}

func coresNote(r *Report) []string {
	if r.CoresOff == "" {
		return nil
	}
	return []string{`Core dumps were off, so "dies" also stands for "dumps core": ` + r.CoresOff + "."}
}
