package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

// A Journal is the [Sink] that stores a run. Once Event has returned, the event
// survives even if this process is killed. The run counts as in progress until Close.
type Journal struct {
	dir    string
	writer *journal.Writer
}

// Create starts a stored run in dir, which must be new or empty: a run is
// never written over, or among, other files.
func Create(dir string) (*Journal, error) {
	dir = filepath.Clean(dir)
	err := os.MkdirAll(filepath.Dir(dir), 0o777)
	if err == nil {
		if err = os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
			err = checkEmpty(dir)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot store the run in %s: %w", dir, err)
	}
	return startJournal(dir)
}

var errHoldsRun = errors.New("it already holds a run; name a new directory, or remove that one")

func checkEmpty(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return errors.New("it exists and is not a directory; name a new or empty directory")
	}
	if _, err := os.Lstat(filepath.Join(dir, journal.EventsFile)); err == nil {
		return errHoldsRun
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	switch _, err := file.Readdirnames(1); {
	case err == nil:
		return errors.New("it is not empty; name a new or empty directory")
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

func startJournal(dir string) (*Journal, error) {
	writer, err := journal.Create(dir)
	if errors.Is(err, fs.ErrExist) {
		err = errHoldsRun // another run took the directory at the same moment
	}
	if err != nil {
		return nil, fmt.Errorf("cannot store the run in %s: %w", dir, err)
	}
	return &Journal{dir: dir, writer: writer}, nil
}

// Dir returns the directory of the run, for [Open].
func (j *Journal) Dir() string { return j.dir }

// Event implements [Sink]. After a failure nothing more is stored, and the run
// reads as incomplete with the results that came before.
func (j *Journal) Event(event model.Event) error {
	if err := j.writer.Append(event); err != nil {
		return fmt.Errorf("cannot store the run: %w", err)
	}
	return nil
}

// Close implements [Sink].
func (j *Journal) Close() error { return j.writer.Close() }
