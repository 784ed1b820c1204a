package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/atfrun/atfrun/report/internal/journal"
)

func TestCreateDestroysNothing(t *testing.T) {
	used := store(t, passes("p:a"))
	_, err := Create(used)
	refused(t, err, used, "already holds a run")
	same(t, "the earlier run", true, open(t, used).Summary().Green())

	full := t.TempDir()
	writeFile(t, full, "notes", []byte("mine"))
	_, err = Create(full)
	refused(t, err, "not empty")
	_, err = Create(filepath.Join(full, "notes"))
	refused(t, err, "not a directory")
	entries, err := os.ReadDir(full)
	must(t, err)
	same(t, "entries", 1, len(entries))
	same(t, "the file", "mine", string(readFile(t, full, "notes")))

	for _, dir := range []string{t.TempDir(), filepath.Join(t.TempDir(), "not yet", "là") + "/"} {
		run, err := Create(dir)
		must(t, err)
		must(t, run.Close())
		must(t, run.Close())
	}
}

func TestRunsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes; a run inherits the access of its parent")
	}
	s := Store{filepath.Join(t.TempDir(), "runs")}
	finish(t, s, "suite")
	for _, top := range []string{s.Dir, store(t, nil)} {
		must(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
			must(t, err)
			same(t, "what others may do with "+path, 0, info.Mode().Perm()&0o077)
			return nil
		}))
	}
}

func finish(t testing.TB, s Store, root string) string {
	t.Helper()
	run, err := s.Create(root)
	must(t, err)
	must(t, run.Close())
	return run.Dir()
}

func TestRunsAtOnceDoNotCollide(t *testing.T) {
	s, contested := Store{t.TempDir()}, filepath.Join(t.TempDir(), "run")
	stored, won := make([]*Journal, keepPerSuite+10), make([]*Journal, keepPerSuite+10)
	var all sync.WaitGroup
	for i := range stored {
		all.Go(func() {
			won[i], _ = Create(contested)
			stored[i], _ = s.Create("suite")
		})
	}
	all.Wait()
	won = slices.DeleteFunc(won, func(j *Journal) bool { return j == nil })
	same(t, "runs in one directory", 1, len(won))
	must(t, won[0].Close())
	for i, run := range stored {
		id := fmt.Sprint("p:", i)
		sendAndClose(t, run, passes(id))
		contains(t, document(t, open(t, run.Dir()), Text), id+"  ->", "PASSED  1 case")
	}
}

func TestRunInProgress(t *testing.T) {
	writer, err := Create(t.TempDir())
	must(t, err)
	events := passes("p:a", "p:b")
	send(t, writer, events[:4])
	early := open(t, writer.Dir())
	same(t, "in progress", true, early.InProgress())
	same(t, "problems", []string{"the run is still in progress"}, early.Problems())
	before := document(t, early, Events)
	sendAndClose(t, writer, events[4:])
	same(t, "the run as it was opened", before, document(t, early, Events))
	same(t, "afterwards", true, open(t, writer.Dir()).Summary().Green())
}

// addOldRun makes a finished run of some age without going through pruning.
func addOldRun(t testing.TB, s Store, root string, age time.Duration) string {
	t.Helper()
	run, err := Create(filepath.Join(s.Dir, time.Now().UTC().Add(-age).Format(runTimeLayout)+"-"+suiteKey(root)))
	must(t, err)
	must(t, run.Close())
	return run.Dir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestPruning(t *testing.T) {
	s := Store{t.TempDir()}
	running, err := Create(filepath.Join(s.Dir, "20200101-000000.000000-"+suiteKey("suite")))
	must(t, err)
	annotated, otherSuite, old := addOldRun(t, s, "suite", 4*time.Hour), addOldRun(t, s, "other", 3*time.Hour), addOldRun(t, s, "suite", 2*time.Hour)
	writeFile(t, annotated, "notes", nil)
	starting := addOldRun(t, s, "suite", 30*time.Minute)
	must(t, os.Truncate(filepath.Join(starting, journal.EventsFile), 0))
	foreign := filepath.Join(s.Dir, "0-by-hand")
	must(t, os.Rename(store(t, nil), foreign))
	for i := range keepPerSuite - 1 {
		addOldRun(t, s, "suite", time.Duration(i+1)*time.Second)
	}

	newest := finish(t, s, "suite")
	same(t, "the old run is left", false, exists(old))
	for _, kept := range []string{running.Dir(), annotated, otherSuite, starting, foreign} {
		same(t, kept+" is left", true, exists(filepath.Join(kept, journal.EventsFile)))
	}
	dirs, err := s.List("suite")
	must(t, err)
	same(t, "runs", keepPerSuite+3, len(dirs))
	same(t, "the first", newest, dirs[0])

	must(t, running.Close())
	finish(t, s, "suite")
	same(t, "the run that has now ended is left", false, exists(running.Dir()))
}

func TestPruningBoundsTheStore(t *testing.T) {
	s := Store{t.TempDir()}
	for i := range keepInAll + 5 {
		addOldRun(t, s, fmt.Sprint("suite", i), time.Minute)
	}
	finish(t, s, "suite")
	dirs, err := s.List("")
	must(t, err)
	same(t, "runs", keepInAll, len(dirs))
}

func TestLatest(t *testing.T) {
	s := Store{filepath.Join(t.TempDir(), "runs")}
	if _, err := s.Latest(""); !errors.Is(err, ErrNoRuns) {
		t.Fatalf("in an empty store: %v", err)
	}
	here, err := os.Getwd()
	must(t, err)
	addOldRun(t, s, here, 3*time.Minute)
	ours, theirs := addOldRun(t, s, here, 2*time.Minute), addOldRun(t, s, "elsewhere", time.Minute)
	for root, want := range map[string]string{".": ours, "": theirs} {
		got, err := s.Latest(root)
		must(t, err)
		same(t, "the latest of "+root, want, got)
	}
}

func TestDefaultStore(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	usual := filepath.Join(home, choose(runtime.GOOS == "windows", "", ".local/state"), "atfrun", "runs")
	for _, test := range []struct{ store, state, want string }{
		{"", "", usual},
		{"", "relative", usual},
		{"", filepath.Join(home, "s"), filepath.Join(home, "s", "atfrun", "runs")},
		{"mine", home, "mine"},
	} {
		t.Setenv("ATFRUN_STORE", test.store)
		t.Setenv("XDG_STATE_HOME", test.state)
		s, err := DefaultStore()
		must(t, err)
		same(t, "the store", test.want, s.Dir)
	}
}
