package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// Limits on a saved report. A default run writes under a hundredth of the size.
const (
	maxReportSize = 64 << 20
	maxStrategies = 100
	maxTrees      = 1000
	maxTime       = 1e9 // milliseconds
)

// WriteJSON saves the report, in the form that [Load] reads.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Load reads a saved report of at most 64 MiB, 100 strategies and 1,000 trees.
func Load(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxReportSize+1))
	if err != nil {
		return nil, err
	}
	r, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func decode(data []byte) (*Report, error) {
	var r Report
	err := fmt.Errorf("larger than %d MiB", maxReportSize>>20)
	if len(data) <= maxReportSize {
		err = json.Unmarshal(page.ToUTF8(data), &r)
	}
	if r.Version > formatVersion && r.Results != nil {
		return nil, fmt.Errorf("format version %d is newer than %d: read it with a newer atfrun", r.Version, formatVersion)
	}
	if err == nil {
		err = r.check()
	}
	if err != nil {
		return nil, fmt.Errorf(`%w: want what "atfrun bench --json" writes`, err)
	}
	return &r, nil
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
