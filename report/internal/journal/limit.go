package journal

import (
	"errors"
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/plansize"
)

// A limit bounds a line, for both the writer and the reader. It counts JSON values
// as well as bytes, because bytes alone do not bound the memory needed to decode a
// line: the three bytes "{}," decode to a whole [model.Process]. A plan that is crafted
// to fill its limit takes about 700 MB to report, and such a result about 150 MB.
type limit struct{ bytes, values int }

// maxLine is the length of the longest line of any kind, which is the plan.
const maxLine = plansize.MaxBytes

func limitOf(event model.Event) limit {
	if _, ok := event.(*model.RunPlanned); ok {
		return limit{plansize.MaxBytes, plansize.MaxValues}
	}
	return limit{16 << 20, 250_000}
}

var errTooLarge = errors.New("too large")

func errLongerThan(size int) error { return fmt.Errorf("%w: over %d MiB", errTooLarge, size>>20) }

func (l limit) check(line []byte) error {
	switch {
	case len(line) > l.bytes:
		return errLongerThan(l.bytes)
	case len(line) > l.values && countValues(line) > l.values:
		return fmt.Errorf("%w: over %d values", errTooLarge, l.values)
	}
	return nil
}

// countValues returns an upper bound on the number of elements and members in JSON
// text: each comes after a comma or an opening bracket.
func countValues(line []byte) int {
	count, quoted := 0, false
	for at := 0; at < len(line); at++ {
		switch c := line[at]; {
		case c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			count++
		}
	}
	return count
}
