package page

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable replaces the characters that could control a terminal or reorder a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return utf8.RuneError
	}, text)
}

// Paint makes text printable and, if color is set, gives it the tone's colour.
func (t Tone) Paint(text string, color bool) string {
	text = Printable(text)
	if !color || t == Plain || text == "" {
		return text
	}
	codes := [...]string{Good: "32", Warn: "33", Bad: "31", Muted: "2", Strong: "1"}
	return "\x1b[" + codes[t] + "m" + text + "\x1b[0m"
}

// Text lays the table out in columns, one line for each row unless a cell is wrapped.
func (t Table) Text(color bool) string {
	rows := t.Rows
	if t.CellWidth > 0 {
		rows = wrapRows(rows, t.CellWidth)
	}
	if t.Header != nil {
		rows = append([]Row{t.headerRow()}, rows...)
	}
	widths := columnWidths(rows)
	marked := t.Differences() > 0

	var text strings.Builder
	for _, row := range rows {
		text.WriteString(Strong.Paragraph("", row.Heading, color))
		var line strings.Builder
		if row.Differs {
			line.WriteString(Warn.Paint(differsMark, color) + " ")
		} else if marked {
			line.WriteString("  ")
		}
		for n, cell := range row.Cells {
			painted, padding := cell.Tone.Paint(cell.Text, color), strings.Repeat(" ", widths[n]-width(cell.Text))
			if cell.Right {
				line.WriteString(padding + painted + "  ")
			} else {
				line.WriteString(painted + padding + "  ")
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

// wrapRows adds rows for the rest of the text in cells that are too wide.
func wrapRows(rows []Row, columns int) []Row {
	var wrapped []Row
	for _, row := range rows {
		first := len(wrapped)
		row.Cells = slices.Clone(row.Cells)
		wrapped = append(wrapped, row)
		for n, cell := range row.Cells {
			if width(cell.Text) <= columns {
				continue
			}
			for line, text := range wrap(cell.Text, columns) {
				if first+line == len(wrapped) {
					wrapped = append(wrapped, Row{Cells: make([]Cell, len(row.Cells))})
				}
				cell.Text = text
				wrapped[first+line].Cells[n] = cell
			}
		}
	}
	return wrapped
}

func (t Table) headerRow() Row {
	var row Row
	for n, name := range t.Header {
		right := len(t.Rows) > 0 && n < len(t.Rows[0].Cells) && t.Rows[0].Cells[n].Right
		row.Cells = append(row.Cells, Cell{Text: name, Tone: Strong, Right: right})
	}
	return row
}

func columnWidths(rows []Row) []int {
	var widths []int
	for _, row := range rows {
		for n, cell := range row.Cells {
			if n == len(widths) {
				widths = append(widths, 0)
			}
			widths[n] = max(widths[n], width(cell.Text))
		}
	}
	return widths
}

func width(text string) int { return utf8.RuneCountInString(text) }

// Paragraph wraps text to 80 columns, and indents and paints each line.
func (t Tone) Paragraph(indent, text string, color bool) string {
	var lines strings.Builder
	for _, line := range wrap(text, 80-len(indent)) {
		lines.WriteString(indent + t.Paint(line, color) + "\n")
	}
	return lines.String()
}

// wrap breaks text between words into lines of at most the given width. A
// longer word gets a line to itself.
func wrap(text string, columns int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
