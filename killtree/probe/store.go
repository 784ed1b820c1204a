package probe

import (
	"errors"
	"fmt"
	"io"

	"github.com/atfrun/atfrun/killtree/internal/saved"
)

// Limits on a saved Report, each about fifty times what a run writes.
const (
	maxReportSize = 4 << 20
	maxProbes     = 1000
)

// WriteJSON saves the report, in the form that [Load] reads.
func (r *Report) WriteJSON(w io.Writer) error { return saved.Write(w, r) }

// Load reads a saved report of at most 4 MiB and 1,000 probes.
func Load(path string) (*Report, error) { return format().Load(path) }

func format() saved.Format[Report] {
	return saved.Format[Report]{
		Command: "atfrun probe --json",
		MaxSize: maxReportSize,
		Newest:  formatVersion,
		Version: (*Report).ownVersion,
		Check:   (*Report).check,
	}
}

func (r *Report) ownVersion() int {
	if r.Probes == nil {
		return 0
	}
	return r.Version
}

func (r *Report) check() error {
	switch {
	case r.Version < 1 || r.Probes == nil:
		return errors.New(`no "version" and "probes"`)
	case len(r.Probes) > maxProbes:
		return fmt.Errorf("more than %d probes", maxProbes)
	}
	return nil
}
