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
//
// With names, as in [Options], it lists only what they choose. An unknown one is [ErrUnknown].
func WriteList(w io.Writer, opts TextOptions, names ...string) error {
	if len(names) == 0 {
		for _, p := range Probes() {
			names = append(names, p.Name)
		}
		names = append(names, wholeMatrix)
	}
	// The whole matrix is described by its axes, and not by hundreds of rows.
	singles := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == wholeMatrix })
	withMatrix := len(singles) < len(names)

	var table page.Table
	if len(singles) > 0 {
		chosen, err := choose(singles, nil)
		if err != nil {
			return err
		}
		for _, e := range chosen {
			table.Add(listRow(e.name, e.question, e.check())...)
		}
	}
	if withMatrix {
		table.Add(listRow(wholeMatrix, "What becomes of each signal, with each disposition, in each state?", needSignals())...)
	}
	t := terminal{TextOptions: opts}
	t.WriteString(table.Text(t.Color))
	if withMatrix {
		t.matrixAxes()
	}
	_, err := io.WriteString(w, t.String())
	return err
}

// listRow mutes a probe that has no answer here, and adds the reason.
func listRow(name, question string, lack error) []page.Cell {
	if lack == nil {
		return []page.Cell{{Text: name}, {Text: question}}
	}
	answer := cannotRun
	if errors.As(lack, new(impossible)) {
		answer = cannotExist
	}
	return []page.Cell{{Text: name, Tone: page.Muted}, {Text: question + " [" + answer + ": " + lack.Error() + "]", Tone: page.Muted}}
}

func (t *terminal) matrixAxes() {
	t.WriteString("\n")
	t.paragraph("", page.Plain, `Cells of the matrix are SIGNAL/DISPOSITION/STATE, as in TERM/default/stopped. A part may be a list with commas, or "all".`)
	t.paragraph("  ", page.Plain, "Signals: "+join(matrixSignals(), " ")+" SIGRTMIN+N SIGRTMAX-N")
	t.paragraph("  ", page.Plain, "Dispositions: "+join(dispositions(), " "))
	t.paragraph("  ", page.Plain, "States: "+join(targetStates(), " "))
	if needSignals() == nil {
		t.unavailable(cellsThatCannotRun())
	}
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
