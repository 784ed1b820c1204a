package bench

import (
	"fmt"
	"io"
	"slices"

	"github.com/atfrun/atfrun/killtree/internal/machine"
	"github.com/atfrun/atfrun/killtree/internal/page"
)

// A Comparison lays reports side by side. It marks where a strategy ends a shape
// on one machine and loses it on another. Times are shown but never marked,
// since they always differ.
type Comparison []*Report

const comparisonKey = "≠ marks a shape that is ended on one machine and lost on another. " +
	"“1.2ms @10” is the median for a tree of 10; “9 left” counts survivors, at worst."

const mixedWarning = "These runs are not alike: those marked (leak) killed after the root had exited, " +
	"and the others while it ran. A difference may come from that, and not from the machine."

// A sideBySide is a Comparison, indexed for making tables.
type sideBySide struct {
	machines           []machine.Info
	labels             []string
	grids              []grid
	strategies, shapes []string
	warnings           []string
}

func (c Comparison) sideBySide() sideBySide {
	var s sideBySide
	for _, r := range c {
		g := r.grid()
		s.machines, s.grids = append(s.machines, r.Machine), append(s.grids, g)
		s.strategies, s.shapes = union(s.strategies, g.strategies), union(s.shapes, g.shapes)
	}
	s.labels = machine.Labels(s.machines)
	if slices.ContainsFunc(c, func(r *Report) bool { return r.Leak != c[0].Leak }) {
		s.warnings = append(s.warnings, mixedWarning)
		for i, r := range c {
			if r.Leak {
				s.labels[i] += " (leak)"
			}
		}
	}
	for i, r := range c {
		if text := r.warning(); text != "" {
			s.warnings = append(s.warnings, s.labels[i]+": "+text)
		}
	}
	return s
}

func union(have, more []string) []string {
	for _, name := range more {
		if !slices.Contains(have, name) {
			have = append(have, name)
		}
	}
	return have
}

// machineTable describes the machines, and the settings that may explain a difference.
func (c Comparison) machineTable(s sideBySide) page.Table {
	table := page.Machines(s.machines...)
	auto, trials := []page.Cell{{Text: "auto"}}, []page.Cell{{Text: "Run"}}
	for _, r := range c {
		picked := page.Cell{Text: "not tried", Tone: page.Muted}
		for _, strategy := range r.Strategies {
			if !strategy.Baseline && strategy.Summary != "" {
				picked = page.Cell{Text: strategy.Summary}
			}
		}
		auto, trials = append(auto, picked), append(trials, page.Cell{Text: r.conditions()})
	}
	table.Add(auto...)
	table.Add(trials...)
	return table
}

// scores has a row for each strategy, marked if any of its shapes is.
func (s sideBySide) scores() page.Table {
	table := page.Table{Header: append([]string{"shapes ended"}, s.labels...)}
	for _, strategy := range s.strategies {
		cells := []page.Cell{{Text: strategy, Anchor: "strategy-" + strategy}}
		for _, g := range s.grids {
			cells = append(cells, g.scoreCell(strategy))
		}
		table.Rows = append(table.Rows, page.Row{Cells: cells, Differs: s.byShape(strategy).Differences() > 0})
	}
	return table
}

// byShape has a row for each shape that a strategy was tried on anywhere.
func (s sideBySide) byShape(strategy string) page.Table {
	table := page.Table{Header: append([]string{"shape"}, s.labels...)}
	for _, shape := range s.shapes {
		results := make([][]Result, len(s.grids))
		for i, g := range s.grids {
			results[i] = g.ofShape(strategy, shape)
		}
		size, tried := mostSharedSize(results)
		if !tried {
			continue
		}
		cells := make([]page.Cell, len(results))
		for i := range results {
			cells[i] = representative(results[i], size)
		}
		table.Compare(page.Cell{Text: shape}, cells...)
	}
	return table
}

// mostSharedSize returns the size that most machines tried, or the largest of those.
func mostSharedSize(results [][]Result) (size int, found bool) {
	tried := map[int]int{}
	for _, r := range slices.Concat(results...) {
		tried[r.Size]++
		if !found || tried[r.Size] > tried[size] || tried[r.Size] == tried[size] && r.Size > size {
			size, found = r.Size, true
		}
	}
	return size, found
}

// representative shows a loss at any size, or else the time at the given size,
// or else at the largest.
func representative(results []Result, size int) page.Cell {
	if len(results) == 0 {
		return absent()
	}
	i := slices.IndexFunc(results, func(r Result) bool { return !r.ended() })
	if i < 0 {
		i = slices.IndexFunc(results, func(r Result) bool { return r.Size == size })
	}
	if i < 0 {
		i = len(results) - 1
	}
	cell := outcome(results[i])
	cell.Text += fmt.Sprintf(" @%d", results[i].Size)
	return cell
}

// rows joins the tables of all the strategies, or only their marked rows.
func (s sideBySide) rows(all bool) page.Table {
	table := page.Table{Header: append([]string{"strategy", "shape"}, s.labels...)}
	for _, strategy := range s.strategies {
		for _, row := range s.byShape(strategy).Rows {
			if all || row.Differs {
				row.Cells = slices.Insert(row.Cells, 0, page.Cell{Text: strategy})
				table.Rows = append(table.Rows, row)
			}
		}
	}
	return table
}

func (s sideBySide) summary() string {
	all := s.rows(true)
	return fmt.Sprintf("The machines differ on %d of %d combinations of strategy and shape.", all.Differences(), len(all.Rows))
}

// WriteText writes each strategy's score on each machine, and the differences.
func (c Comparison) WriteText(w io.Writer, opts TextOptions) error {
	s, out := c.sideBySide(), textBlocks{TextOptions: opts}
	out.table(c.machineTable(s))
	out.table(s.scores())
	out.table(s.rows(opts.Details))
	out.prose(page.Muted, comparisonKey)
	out.prose(page.Bad, s.warnings...)
	out.prose(page.Strong, s.summary())
	return out.write(w)
}

// WriteHTML writes one self-contained page, with every combination and each machine's plots.
func (c Comparison) WriteHTML(w io.Writer) error {
	s := c.sideBySide()
	body := []page.HTML{page.Markup(`<p class="lede">%s</p>`, s.summary())}
	for _, text := range s.warnings {
		body = append(body, warningHTML(text))
	}
	body = append(body, c.machineTable(s).HTML(), "<h2>Scores</h2>", s.scores().HTML(),
		page.Markup(`<p class="muted">%s</p>`, comparisonKey))
	if differences := s.rows(false); len(differences.Rows) > 0 {
		body = append(body, "<h2>Differences</h2>", differences.HTML())
	}
	var plots []plot
	for i, g := range s.grids {
		plots = append(plots, g.plots(" on "+s.labels[i], s.strategies)...)
	}
	body = append(body, plotsHTML(plots))
	for _, strategy := range s.strategies {
		body = append(body, page.Markup(`<h2 id="strategy-%s">%[1]s</h2>`, strategy), s.byShape(strategy).HTML())
	}
	return page.Write(w, "Killing process trees, machine by machine", body...)
}
