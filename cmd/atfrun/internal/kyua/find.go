package kyua

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/report"
)

// withRun opens the run that --results-file names, and passes it on with its absolute path.
func withRun(results string, use func(run *report.Run, path string) error) error {
	path, err := findResults(results)
	if err != nil {
		return err
	}
	run, release, err := history.Open([]string{path})
	if err != nil && results == latestResults {
		return fmt.Errorf("the latest run of this suite cannot be read: %w", err)
	} else if err != nil {
		return err
	}
	defer release()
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
	info, err := os.Stat(results)
	if err == nil {
		if !info.IsDir() {
			return results, nil
		}
		if _, err := startOf(results); err == nil {
			return results, nil
		}
	}
	if err == nil || strings.Contains(filepath.ToSlash(results), "/") {
		root, err := filepath.Abs(results)
		if err != nil {
			return "", err
		}
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			root = resolved
		}
		return findLatest(suiteID(root), root)
	}
	if id, ok := parseRunID(results); ok {
		return findByID(id)
	}
	return findLatest(results, "")
}

func noResultsError(id string) error {
	return kyuaError("No previous results file found for test suite " + id)
}

func findByID(id runID) (string, error) {
	if _, err := os.Lstat(id.path()); err == nil {
		return id.path(), nil
	}
	own, err := newestOwnRun("", func(other runID) bool { return other.stamp == id.stamp && isSameSuite(other.suite, id.suite) })
	if err == nil && own.path == "" {
		err = noResultsError(id.String())
	}
	return own.path, err
}

// isSameSuite compares suite IDs. Those that earlier releases printed have no colons.
func isSameSuite(a, b string) bool {
	return strings.ReplaceAll(a, ":", "") == strings.ReplaceAll(b, ":", "")
}

// A foundRun is a results file or a stored run's directory. The zero value is none.
type foundRun struct{ path, stamp string }

// findLatest returns a suite's newest run, in kyua's store or in atfrun's. root is the
// suite's directory, if that is known. The newest is returned even if it cannot be read:
// an older one in its place could pass off a failed run as a good one.
func findLatest(suite, root string) (string, error) {
	file, err := newestFile(suite, root)
	if err != nil {
		return "", err
	}
	own, err := newestOwnRun(root, func(id runID) bool { return root != "" || isSameSuite(id.suite, suite) })
	switch {
	case err != nil:
		return "", err
	case own.stamp > file.stamp:
		return own.path, nil
	case file.path == "":
		return "", noResultsError(suite)
	}
	return file.path, nil
}

// newestFile returns the suite's newest file in kyua's store.
func newestFile(suite, root string) (foundRun, error) {
	entries, err := os.ReadDir(storeDir())
	if err != nil && !history.IsOutOfReach(err) {
		return foundRun{}, fmt.Errorf("cannot list the results files: %w", err)
	}
	for _, entry := range slices.Backward(entries) {
		id, ok := parseRunID(strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "results."), ".db"))
		if !ok || id.suite != suite || filepath.Base(id.path()) != entry.Name() {
			continue
		}
		// The directories a/b and a_b have one ID.
		if started, err := startOf(id.path()); err != nil || root == "" || started.Root == root {
			return foundRun{id.path(), id.stamp}, nil
		}
	}
	return foundRun{}, nil
}

// newestOwnRun returns the newest run in atfrun's store that is wanted, of the suite at root
// or of any. That store also has the runs of "atfrun test" and of earlier releases. A run
// that was copied to kyua's store is found only while that copy exists, and hides all older
// runs, so that a script which empties that store is never shown an old run.
func newestOwnRun(root string, wanted func(runID) bool) (foundRun, error) {
	dirs, err := history.List(root)
	if err != nil && !errors.Is(err, report.ErrNoRuns) && !errors.Is(err, history.ErrNoStore) {
		return foundRun{}, err
	}
	for _, dir := range dirs {
		started, err := startOf(dir)
		if err != nil && root != "" {
			return foundRun{}, err
		}
		id := newRunID(started.Root, started.Time)
		if err != nil || !wanted(id) {
			continue
		}
		copied, ok := parseRunID(started.ResultsID)
		if !ok {
			return foundRun{dir, id.stamp}, nil
		}
		if _, err := os.Lstat(copied.path()); err == nil {
			return foundRun{copied.path(), copied.stamp}, nil
		}
		break
	}
	return foundRun{}, nil
}

func startOf(path string) (model.RunStarted, error) {
	run, release, err := history.Open([]string{path})
	if err != nil {
		return model.RunStarted{}, err
	}
	defer release()
	return run.Started(), nil
}
