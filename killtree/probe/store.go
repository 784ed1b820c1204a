package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atfrun/atfrun/killtree/internal/page"
)

// Limits on a saved Report, each about fifty times what a run writes.
const (
	maxReportSize = 4 << 20
	maxProbes     = 1000
)

// WriteJSON saves the report.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Load reads a saved Report of at most 4 MiB.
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
	report, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

func decode(data []byte) (*Report, error) {
	const remedy = `want what "atfrun probe --json" writes`
	if len(data) > maxReportSize {
		return nil, fmt.Errorf("larger than %d MiB: %s", maxReportSize>>20, remedy)
	}
	var r Report
	err := json.Unmarshal(page.ToUTF8(data), &r)
	switch {
	case r.Version > formatVersion && r.Probes != nil:
		return nil, fmt.Errorf("format version %d is newer than %d: read it with a newer atfrun", r.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%w: %s", err, remedy)
	case r.Version < 1 || r.Probes == nil:
		return nil, errors.New(`no "version" and "probes": ` + remedy)
	case len(r.Probes) > maxProbes:
		return nil, fmt.Errorf("more than %d probes: %s", maxProbes, remedy)
	}
	return &r, nil
}
