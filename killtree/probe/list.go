package probe

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// WriteList writes the probes with their questions, and the axes of the signal matrix.
// It marks what this system cannot run, and says why. It starts no process.
func WriteList(w io.Writer, opts TextOptions) error {
	t := terminal{TextOptions: opts}
	var table page.Table
	add := func(name, question string, lack error) {
		if lack == nil {
			table.Add(page.Cell{Text: name}, page.Cell{Text: question})
		} else {
			table.Add(page.Cell{Text: name, Tone: page.Muted}, page.Cell{Text: question + " [" + cannotRun + ": " + lack.Error() + "]", Tone: page.Muted})
		}
	}
	for _, e := range catalogue() {
		add(e.name, e.question, e.check())
	}
	add(wholeMatrix, "What becomes of each signal, with each disposition, in each state?", needSignals())
	t.WriteString(table.Text(t.Color) + "\n")

	t.paragraph("", page.Plain, `Cells of the matrix are SIGNAL/DISPOSITION/STATE, as in TERM/default/stopped. A part may be a list with commas, or "all".`)
	t.paragraph("  ", page.Plain, "Signals: "+join(matrixSignals(), " ")+" SIGRTMIN+N SIGRTMAX-N")
	t.paragraph("  ", page.Plain, "Dispositions: "+join(dispositions(), " "))
	t.paragraph("  ", page.Plain, "States: "+join(targetStates(), " "))
	if needSignals() == nil {
		t.unavailable(cellsThatCannotRun())
	}
	_, err := io.WriteString(w, t.String())
	return err
}

func cellsThatCannotRun() []Result {
	var results []Result
	cells, _ := chooseCells(wholeMatrix) // That name is valid.
	for _, c := range cells {
		if err := c.check(); errors.As(err, new(unavailable)) {
			results = append(results, Result{Probe: Probe{Name: c.name()}, Answer: cannotRun, Reason: err.Error()})
		}
	}
	return results
}

// unavailable names, under each reason, the probes and cells that have no answer.
func (t *terminal) unavailable(results []Result) {
	var lacking []sig
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool {
		c, isCell := cellNamed(r.Name)
		if !isCell || r.Reason != noSignal(c.signal).Error() {
			return false
		}
		lacking = append(lacking, c.signal)
		return true
	})
	for _, same := range groupBy(results, func(r Result) string { return r.Reason }) {
		because := "Cannot run here, because "
		if same[0].Answer == cannotExist {
			because = "Cannot exist, because "
		}
		t.WriteString("\n")
		t.paragraph("", page.Plain, because+same[0].Reason+":")
		t.paragraph("  ", page.Muted, join(shortNames(same), ", "))
	}
	if lacking != nil {
		t.WriteString("\n")
		t.paragraph("", page.Plain, "Cannot run here, because "+noSignal(sig(join(slices.Compact(lacking), ", "))).Error()+".")
	}
}

// shortNames returns the results' names. Where they are many cells, it gives their number.
func shortNames(results []Result) []string {
	const few = 4
	var names, cells []string
	for _, r := range results {
		if _, isCell := cellNamed(r.Name); isCell {
			cells = append(cells, r.Name)
		} else {
			names = append(names, r.Name)
		}
	}
	if len(cells) > few {
		return append(names, fmt.Sprintf("%d cells of the matrix", len(cells)))
	}
	return append(names, cells...)
}
