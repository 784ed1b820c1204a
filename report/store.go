package report

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/report/internal/journal"
)

// A Store is a directory of runs that were given no directory of their own.
// It keeps the newest 30 runs of each suite, and 300 in all.
type Store struct{ Dir string }

const (
	keepPerSuite = 30
	keepInAll    = 300

	// A run's directory is named TIME-SUITE, so that finding the latest and
	// pruning take one listing and open nothing.
	runTimeLayout = "20060102-150405.000000"
	suiteKeySize  = 12
)

// ErrNoRuns is returned by [Store.Latest] when there is nothing to return.
var ErrNoRuns = errors.New("no stored run")

// DefaultStore returns the user's store: $ATFRUN_STORE, else atfrun/runs under
// $XDG_STATE_HOME, ~/.local/state or, on Windows, %LocalAppData%.
func DefaultStore() (Store, error) {
	if dir := os.Getenv("ATFRUN_STORE"); dir != "" {
		return Store{dir}, nil
	}
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		var err error
		if state, err = stateDir(); err != nil {
			return Store{}, fmt.Errorf("no place for stored runs: %w; set ATFRUN_STORE", err)
		}
	}
	return Store{filepath.Join(state, "atfrun", "runs")}, nil
}

// Create starts a run of the suite whose top directory is root, and prunes old
// runs. Any number of processes may call it at once.
func (s Store) Create(root string) (*Journal, error) {
	dir, err := s.makeRunDir(suiteKey(root))
	if err != nil {
		return nil, fmt.Errorf("cannot store the run in %s: %w", s.Dir, err)
	}
	run, err := startJournal(dir)
	if err != nil {
		os.Remove(dir)
		return nil, err
	}
	s.prune()
	return run, nil
}

func (s Store) makeRunDir(suite string) (string, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", err
	}
	for now := time.Now().UTC(); ; now = now.Add(time.Microsecond) {
		dir := filepath.Join(s.Dir, now.Format(runTimeLayout)+"-"+suite)
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// suiteKey is the same for every path to one directory.
func suiteKey(root string) string {
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	hash := fnv.New64a()
	hash.Write([]byte(root))
	sum := hash.Sum64()
	return fmt.Sprintf("%016x", sum^sum<<32)[:suiteKeySize]
}

// parseRunName tells a run's directory from whatever else is in the store.
func parseRunName(name string) (created time.Time, suite string, ok bool) {
	if len(name) != len(runTimeLayout)+1+suiteKeySize {
		return time.Time{}, "", false
	}
	created, err := time.Parse(runTimeLayout, name[:len(runTimeLayout)])
	suite, dashed := strings.CutPrefix(name[len(runTimeLayout):], "-")
	return created, suite, err == nil && dashed && strings.Trim(suite, "0123456789abcdef") == ""
}

// List returns the directories of the stored runs, newest first: those of the
// suite at root, or all if root is empty.
func (s Store) List(root string) ([]string, error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the stored runs: %w", err)
	}
	var wanted string
	if root != "" {
		wanted = suiteKey(root)
	}
	var dirs []string
	for _, entry := range slices.Backward(entries) {
		if _, suite, ok := parseRunName(entry.Name()); ok && entry.IsDir() && (root == "" || suite == wanted) {
			dirs = append(dirs, filepath.Join(s.Dir, entry.Name()))
		}
	}
	return dirs, nil
}

// Latest returns the first directory of [Store.List], or [ErrNoRuns].
func (s Store) Latest(root string) (string, error) {
	dirs, err := s.List(root)
	switch {
	case err != nil:
		return "", err
	case len(dirs) > 0:
		return dirs[0], nil
	case root != "":
		return "", fmt.Errorf("%w of %s in %s", ErrNoRuns, root, s.Dir)
	}
	return "", fmt.Errorf("%w in %s", ErrNoRuns, s.Dir)
}

// prune removes old runs. It ignores errors, since the next run tries again.
func (s Store) prune() {
	dirs, _ := s.List("")
	kept, keptOf := 0, make(map[string]int)
	for _, dir := range dirs {
		created, suite, _ := parseRunName(filepath.Base(dir))
		if kept < keepInAll && keptOf[suite] < keepPerSuite {
			kept++
			keptOf[suite]++
		} else if canRemove(dir, created) {
			os.Remove(filepath.Join(dir, journal.OutputFile))
			os.Remove(filepath.Join(dir, journal.EventsFile))
			os.Remove(dir)
		}
	}
}

// canRemove reports whether a run is over and its directory holds no other files.
func canRemove(dir string, created time.Time) bool {
	entries, err := os.ReadDir(dir)
	if err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() != journal.EventsFile && entry.Name() != journal.OutputFile
	}) {
		return false
	}
	// A new run creates its journal, locks it and then writes the header. So an empty
	// or missing journal may belong to a run that is about to take the lock.
	if info, err := os.Lstat(filepath.Join(dir, journal.EventsFile)); err != nil || info.Size() == 0 {
		return time.Since(created) > time.Hour
	}
	return !journal.InProgress(dir)
}
