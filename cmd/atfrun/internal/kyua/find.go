package kyua

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/resultsfile"
	"github.com/atfrun/atfrun/report"
)

// These values of --results-file leave the choice to the program.
const (
	newResults    = "NEW"
	latestResults = "LATEST"
)

// createResults returns the sink that stores a run, and where the user finds it.
func (k *invocation) createResults(results, root string) (report.Sink, string, error) {
	if results != newResults {
		file, err := resultsfile.Create(results, func() (*report.Journal, error) {
			// A store of its own keeps the run from being the latest, and prunes what killed runs leave.
			journal, _, err := startJournal("unfinished", root)
			return journal, err
		})
		return file, results, err
	}
	journal, storeErr, err := startJournal("", root)
	if err != nil {
		return nil, "", err
	}
	if storeErr != nil {
		k.warn(fmt.Sprintf("%v; using %s", storeErr, journal.Dir()))
	}
	return journal, journal.Dir(), nil
}

// startJournal starts a run in the user's store, or in a part of it. If that
// fails, as in a package build with no home, it uses a temporary directory.
func startJournal(part, root string) (journal *report.Journal, storeErr, err error) {
	store, storeErr := report.DefaultStore()
	if storeErr == nil {
		if journal, storeErr = (report.Store{Dir: filepath.Join(store.Dir, part)}).Create(root); storeErr == nil {
			return journal, nil, nil
		}
	}
	dir, err := os.MkdirTemp("", "atfrun-results-")
	if err != nil {
		return nil, nil, storeErr
	}
	journal, err = report.Create(dir)
	return journal, storeErr, err
}

// suiteID is kyua's name for the suite in an absolute directory.
func suiteID(root string) string {
	return strings.NewReplacer("/", "_", ":", "").Replace(strings.TrimPrefix(filepath.ToSlash(root), "/"))
}

func runID(started model.RunStarted) string {
	at := started.Time.UTC()
	return fmt.Sprintf("%s.%s-%06d", suiteID(started.Root), at.Format("20060102-150405"), at.Nanosecond()/1000)
}

// withRun opens the run that --results-file names, and passes it on with its absolute path.
func withRun(results string, use func(run *report.Run, path string) error) error {
	path, err := findResults(results)
	if err != nil {
		return err
	}
	dir, release, err := resultsfile.Unpack(path)
	if err != nil {
		return err
	}
	defer release()
	run, err := report.Open(dir)
	if err != nil {
		return err
	}
	defer run.Close()
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	return use(run, path)
}

// findResults takes a results file, a stored run, a suite's directory, or the ID of a run or a suite.
func findResults(results string) (string, error) {
	if results == latestResults {
		results = "."
	}
	info, statErr := os.Stat(results)
	if statErr == nil && (!info.IsDir() || isRun(results)) {
		return results, nil
	}
	store, err := report.DefaultStore()
	if err != nil {
		return "", err
	}
	id := results
	if statErr == nil || strings.Contains(filepath.ToSlash(results), "/") {
		root, err := filepath.Abs(results)
		if err != nil {
			return "", err
		}
		if dir, err := store.Latest(root); err == nil {
			return dir, nil
		}
		id = suiteID(root)
	} else if dir := findByID(store, id); dir != "" {
		return dir, nil
	}
	return "", kyuaError("No previous results file found for test suite " + id)
}

func isRun(dir string) bool {
	run, err := report.Open(dir)
	if err == nil {
		_ = run.Close()
	}
	return err == nil
}

func findByID(store report.Store, id string) string {
	dirs, _ := store.List("")
	for _, dir := range dirs {
		run, err := report.Open(dir)
		if err != nil {
			continue
		}
		started := run.Started()
		_ = run.Close()
		if id == runID(started) || id == suiteID(started.Root) {
			return dir
		}
	}
	return ""
}
