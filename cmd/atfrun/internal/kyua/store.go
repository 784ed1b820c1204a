package kyua

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/resultsfile"
	"github.com/atfrun/atfrun/report"
)

// These values of --results-file leave the choice to the program.
const (
	newResults    = "NEW"
	latestResults = "LATEST"
)

// kyuaDir returns the directory ~/.kyua/name, or fallback for a user with no home.
func kyuaDir(name, fallback string) string {
	profile, _ := os.UserHomeDir()
	if home := cmp.Or(os.Getenv("HOME"), profile); home != "" {
		return filepath.Join(home, ".kyua", name)
	}
	return fallback
}

// storeDir returns where kyua keeps its results files. A real kyua's may be among
// ours, so nothing there is ever replaced or removed.
func storeDir() string { return kyuaDir("store", ".") }

// A runID is kyua's name for a run.
type runID struct {
	suite string
	// stamp is the time of the start, in stampLayout with a dash for the dot. It sorts as text.
	stamp string
}

const stampLayout = "20060102-150405.000000"

func newRunID(root string, start time.Time) runID {
	return runID{suiteID(root), strings.Replace(start.UTC().Format(stampLayout), ".", "-", 1)}
}

// parseRunID reports whether text is the ID of a run, and not that of a suite.
func parseRunID(text string) (id runID, ok bool) {
	dot := len(text) - len(stampLayout) - 1
	if dot < 0 || text[dot] != '.' {
		return id, false
	}
	id = runID{text[:dot], text[dot+1:]}
	dash := strings.IndexByte(stampLayout, '.')
	_, err := time.Parse(stampLayout, id.stamp[:dash]+"."+id.stamp[dash+1:])
	return id, err == nil && id.stamp[dash] == '-'
}

func (id runID) String() string { return id.suite + "." + id.stamp }

// path returns the run's results file, whether or not it exists.
func (id runID) path() string { return filepath.Join(storeDir(), "results."+id.String()+".db") }

// suiteID is kyua's name for the suite in an absolute directory.
func suiteID(root string) string {
	volume := filepath.VolumeName(root) // a file's name cannot hold a drive's colon
	path := filepath.ToSlash(strings.ReplaceAll(volume, ":", "") + root[len(volume):])
	return strings.ReplaceAll(strings.TrimPrefix(path, "/"), "/", "_")
}

// A storedRun is the sink that stores a run.
type storedRun struct {
	report.Sink
	// atStart, if set, is called before the first event is stored. It may change the
	// event and the other fields.
	atStart func(*model.RunStarted)
	// path is where the user finds the run. id is empty if the user chose that path.
	path, id string
}

func (s *storedRun) Event(event model.Event) error {
	if started, ok := event.(*model.RunStarted); ok && s.atStart != nil {
		s.atStart(started)
	}
	return s.Sink.Event(event)
}

// storeRun returns the sink for a value of --results-file.
func (k *invocation) storeRun(results, root string) (*storedRun, error) {
	if results == newResults {
		return k.storeByID(root)
	}
	return storeInFile(results, root)
}

// storeInFile stores a run in the file that the user named, and nowhere else.
func storeInFile(path, root string) (*storedRun, error) {
	file, err := resultsfile.Create(path, func() (*report.Journal, error) {
		// A store of its own keeps the run from being the latest, and prunes what killed runs leave.
		return startJournal("unfinished", root)
	})
	return &storedRun{Sink: file, path: path}, err
}

// storeByID stores a run among atfrun's own, where "atfrun report" and --rerun-failed
// look, and copies it to a file in kyua's store. It needs only one of the two places.
// The file is named after the run's start, so it is made at the first event.
func (k *invocation) storeByID(root string) (*storedRun, error) {
	journal, err := startJournal("", root)
	if err != nil {
		return nil, err
	}
	run := &storedRun{Sink: journal, path: journal.Dir()}
	run.atStart = func(started *model.RunStarted) {
		file, id, err := createInStore(started, journal)
		run.id = id.String()
		if err != nil {
			k.warn(fmt.Sprintf("Cannot save the results in %s: %v; using %s", storeDir(), err, journal.Dir()))
			return
		}
		run.Sink, started.ResultsID = file, run.id
		run.path, _ = filepath.Abs(id.path())
	}
	return run, nil
}

func createInStore(started *model.RunStarted, journal *report.Journal) (*resultsfile.Writer, runID, error) {
	at := started.Time
	if err := os.MkdirAll(storeDir(), 0o755); err != nil {
		return nil, newRunID(started.Root, at), err
	}
	for ; ; at = at.Add(time.Microsecond) {
		id := newRunID(started.Root, at)
		if file, err := resultsfile.CreateCopy(id.path(), journal); !errors.Is(err, fs.ErrExist) {
			return file, id, err
		}
	}
}

// startJournal drops the warning that atfrun's store could not be used and a spare one was.
// Under the name kyua, the user looks for the results in kyua's store.
func startJournal(part, root string) (*report.Journal, error) {
	return history.Start(part, root, func(string) {})
}
