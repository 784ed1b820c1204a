package resultsfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

// unpackTPS is [Unpack] for atf-run's stream, which it stores as a run in a temporary directory.
func unpackTPS(path string, in io.Reader) (dir string, release func(), err error) {
	dir, release, err = fillTempDir(path, func(dir string) error {
		journal, err := report.Create(dir)
		if err != nil {
			return err
		}
		return cmp.Or(tps.Store(in, journal), journal.Close())
	})
	if errors.Is(err, tps.ErrNoStream) {
		err = fmt.Errorf("%s is not a results file, and %w", path, tps.ErrNoStream)
	}
	return dir, release, err
}
