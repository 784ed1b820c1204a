package probe

import (
	"errors"
	"fmt"
	"io"

	"github.com/atfrun/atfrun/killtree/internal/saved"
)

// Limits on a saved Report, each above ten times what the whole matrix takes.
const (
	maxReportSize = 32 << 20
	maxProbes     = 10_000
)

// WriteJSON saves the report, in the form that [Load] reads.
func (r *Report) WriteJSON(w io.Writer) error { return saved.Write(w, r) }

// Load reads a saved report of at most 32 MiB and 10,000 probes or cells.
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
