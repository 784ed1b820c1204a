package bench

import (
	"errors"
	"fmt"
	"io"

	"github.com/atfrun/atfrun/killtree/internal/saved"
)

// Limits on a saved report. A default run writes under a hundredth of the size.
const (
	maxReportSize = 64 << 20
	maxStrategies = 100
	maxTrees      = 1000
	maxTime       = 1e9 // milliseconds
)

// WriteJSON saves the report, in the form that [Load] reads.
func (r *Report) WriteJSON(w io.Writer) error { return saved.Write(w, r) }

// Load reads a saved report of at most 64 MiB, 100 strategies and 1,000 trees.
func Load(path string) (*Report, error) { return format().Load(path) }

func format() saved.Format[Report] {
	return saved.Format[Report]{
		Command: "atfrun bench --json",
		MaxSize: maxReportSize,
		Newest:  formatVersion,
		Version: (*Report).ownVersion,
		Check:   (*Report).check,
	}
}

func (r *Report) ownVersion() int {
	if r.Results == nil {
		return 0
	}
	return r.Version
}

func (r *Report) check() error {
	if r.Version < 1 || len(r.Results) == 0 {
		return errors.New(`no "version" and "results"`)
	}
	if g := r.grid(); len(g.strategies) > maxStrategies || len(g.trees) > maxTrees {
		return fmt.Errorf("more than %d strategies or %d trees", maxStrategies, maxTrees)
	}
	for i, result := range r.Results {
		if result.Strategy == "" || result.Shape == "" || result.Size < 1 || result.Survivors < 0 {
			return fmt.Errorf("result %d lacks a strategy, a shape, a size or a count of survivors", i+1)
		}
		if result.Survivors == 0 && result.Median == nil {
			return fmt.Errorf("result %d has neither survivors nor a time", i+1)
		}
		for _, ms := range []*float64{result.Median, result.P95} {
			if ms != nil && (*ms < 0 || *ms > maxTime) {
				return fmt.Errorf("result %d has a time of %g ms", i+1, *ms)
			}
		}
	}
	return nil
}
