// Package page presents measurements: as tables for a terminal, and as one
// self-contained HTML file. It escapes all text, since saved results come from other
// people's machines.
package page

import (
	"slices"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// A Tone says how a cell is to be read. It adds colour, so the text must carry
// the meaning without it.
type Tone uint8

// The tones. In HTML each is also a class: good, warn, bad, muted and strong.
const (
	Plain Tone = iota
	Good
	Warn
	Bad
	Muted
	Strong
)

// A Cell is one entry of a Table.
type Cell struct {
	Text string
	Tone Tone
	// Note is small print under the text, in HTML only.
	Note string
	// Anchor is the id of the element that the text links to, in HTML only.
	Anchor string
	// Key is what Compare looks at, where that is not Text: a count of
	// survivors, say, without the time that is printed beside it.
	Key string
	// Absent marks a cell that holds no result, and so never counts as a difference.
	Absent bool
	// Right aligns the cell to the right, as suits a number.
	Right bool
}

// A Row starts with the cell that names it.
type Row struct {
	// Heading, if set, stands above the row across all columns, and begins a group of rows.
	Heading string
	Cells   []Cell
	// Differs marks the row as one on which the columns disagree.
	Differs bool
}

// A Table is rows under a header, which may be nil.
type Table struct {
	Header []string
	Rows   []Row
	// CellWidth, if set, is where a terminal continues a cell's text on the next line.
	CellWidth int
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) {
	t.Rows = append(t.Rows, Row{Cells: cells})
}

// Compare appends a row with one value for each machine, and marks it if they
// disagree.
func (t *Table) Compare(name Cell, values ...Cell) {
	keys := map[string]bool{}
	for _, v := range values {
		switch {
		case v.Absent:
		case v.Key != "":
			keys[v.Key] = true
		default:
			keys[v.Text] = true
		}
	}
	t.Rows = append(t.Rows, Row{Cells: append([]Cell{name}, values...), Differs: len(keys) > 1})
}

// Differences counts the marked rows.
func (t Table) Differences() int {
	n := 0
	for _, row := range t.Rows {
		if row.Differs {
			n++
		}
	}
	return n
}

// Machines describes one machine, or several side by side.
func Machines(machines ...machine.Info) Table {
	var t Table
	if len(machines) > 1 {
		t.Header = slices.Insert(machine.Labels(machines), 0, "")
	}
	for n, fact := range (machine.Info{}).Facts() {
		cells := []Cell{{Text: fact.Name}}
		for _, m := range machines {
			cells = append(cells, Cell{Text: m.Facts()[n].Value})
		}
		t.Add(cells...)
	}
	return t
}

// differsMark stands before a marked row, so that the mark needs no colour.
const differsMark = "≠"
