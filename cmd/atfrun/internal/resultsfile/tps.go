package resultsfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

// unpackTPS is [Unpack] for atf-run's stream, which it stores as a run in a temporary directory.
func unpackTPS(path string, in io.Reader) (dir string, release func(), err error) {
	if dir, err = os.MkdirTemp("", "atfrun-results-"); err != nil {
		return "", nil, err
	}
	release = func() { _ = os.RemoveAll(dir) }
	journal, err := report.Create(dir)
	if err == nil {
		err = cmp.Or(tps.Store(in, journal), journal.Close())
	}
	if err == nil {
		return dir, release, nil
	}
	release()
	if errors.Is(err, tps.ErrNoStream) {
		return "", nil, fmt.Errorf("%s is not a results file, and %w", path, err)
	}
	return "", nil, fmt.Errorf("cannot read %s: %w", path, err)
}
