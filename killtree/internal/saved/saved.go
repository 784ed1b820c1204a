// Package saved writes and reads the JSON files in which bench and probe take
// their results from one machine to another.
package saved

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Write saves a report.
func Write(w io.Writer, report any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// A Format says how to read saved reports of type R.
type Format[R any] struct {
	// Command is what writes such a file, for an error to suggest.
	Command string
	MaxSize int
	// Newest is the latest format version that can be read.
	Newest int
	// Version returns a report's format version, or 0 for some other document.
	// It is also given one that was decoded only in part.
	Version func(*R) int
	// Check refuses a report that cannot be shown.
	Check func(*R) error
}

// Load reads the report in a file.
func (f Format[R]) Load(path string) (*R, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(f.MaxSize)+1))
	if err != nil {
		return nil, err
	}
	report, err := f.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// Decode reads the report in data.
func (f Format[R]) Decode(data []byte) (*R, error) {
	report := new(R)
	err := fmt.Errorf("larger than %d MiB", f.MaxSize>>20)
	if len(data) <= f.MaxSize {
		err = unmarshal(data, report)
	}
	if version := f.Version(report); version > f.Newest {
		return nil, fmt.Errorf("format version %d is newer than %d: read it with a newer atfrun", version, f.Newest)
	}
	if err == nil {
		err = f.Check(report)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: want what %q writes", err, f.Command)
	}
	return report, nil
}

// unmarshal accepts text as Windows saves it: an editor adds a byte order mark,
// and PowerShell's > writes UTF-16.
func unmarshal[R any](data []byte, report *R) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, report)
}
