package page

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const hostile = "<script>\"'&\x1b[2J\x00\u202e\xff\n"

func TestTextAlignsAndMarksDifferences(t *testing.T) {
	table := Table{Header: []string{"", "one", "two"}}
	table.Compare(Cell{Text: "same"}, Cell{Text: "0 in 5 µs", Key: "0"}, Cell{Text: "0 in 9 ms", Key: "0"})
	table.Compare(Cell{Text: "other"}, Cell{Text: "held", Tone: Bad}, Cell{Text: "lost"})
	table.Compare(Cell{Text: "missing"}, Cell{Text: "-", Absent: true}, Cell{Text: "7", Right: true})
	want := "" +
		"           one        two\n" +
		"  same     0 in 5 µs  0 in 9 ms\n" +
		"≠ other    held       lost\n" +
		"  missing  -                  7\n"
	if got := table.Text(false); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if got := table.Text(true); !strings.Contains(got, "\x1b[31mheld\x1b[0m       lost") {
		t.Errorf("colour is missing or moved a column: %q", got)
	}
}

func TestTextStaysText(t *testing.T) {
	cell := Cell{Text: hostile, Note: hostile, Anchor: hostile}
	table := Table{Header: []string{hostile, hostile}}
	table.Add(cell, cell)
	if got := table.Text(false); strings.ContainsAny(got, "\x1b\x00\u202e") || strings.Count(got, "\n") != 2 {
		t.Errorf("control characters reached the terminal: %q", got)
	}

	var page strings.Builder
	if err := Write(&page, hostile, table.HTML(), Markup("<p>%s %v %.1f</p>", hostile, errors.New(hostile), 1.25)); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []string{"<script", `"'`, "\x1b", "\x00", "\xff", "%!"} {
		if strings.Contains(page.String(), bad) {
			t.Errorf("the page holds %q", bad)
		}
	}
	if !strings.Contains(page.String(), "&#60;script&#62;") {
		t.Error("the text is missing from the page")
	}
}

func TestWrap(t *testing.T) {
	got, want := wrap("a bé cd unbreakable e", 7), []string{"a bé cd", "unbreakable", "e"}
	if !slices.Equal(got, want) {
		t.Errorf("wrap = %q, want %q", got, want)
	}
}

func TestWideCellsWrapUnderTheirHeading(t *testing.T) {
	table := Table{CellWidth: 7, Rows: []Row{{Heading: "group", Cells: []Cell{{Text: " a"}, {Text: "one two three"}, {Text: "z"}}}}}
	if got, want := table.Text(false), "group\n a  one two  z\n    three\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if html := string(table.HTML()); !strings.Contains(html, ">one two three<") || !strings.Contains(html, `colspan="3">group<`) {
		t.Errorf("HTML: %s", html)
	}
}
