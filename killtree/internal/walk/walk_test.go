package walk_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

const seeds = 600

// inEachWorld calls try with many interleavings under each set of rules.
func inEachWorld(t *testing.T, try func(w *world, tree *walk.Walk) error, sets ...rules) {
	t.Helper()
	for _, r := range sets {
		for seed := range uint64(seeds) {
			w := newWorld(seed, r)
			w.pass(time.Duration(w.random.IntN(500)) * time.Microsecond)
			if err := errors.Join(try(w, walk.New(w, w.seeds, walk.Descendants)), harm(w)); err != nil {
				t.Fatalf("seed %d, %+v: %v", seed, r, err)
			}
		}
	}
}

// harm is what no walk may do, however it ends.
func harm(w *world) error {
	switch {
	case w.strangersSignalled > 0:
		return fmt.Errorf("%d signals went to strangers", w.strangersSignalled)
	case w.count(leftStopped) > 0:
		return fmt.Errorf("%d processes were left stopped", w.count(leftStopped))
	case w.openHandles != 0:
		return fmt.Errorf("%d handles were left open", w.openHandles)
	case w.now.Sub(time.Unix(1, 0)) > 15*time.Second:
		return fmt.Errorf("it took %v", w.now.Sub(time.Unix(1, 0)))
	}
	return nil
}

func kill(w *world, tree *walk.Walk) (walk.Outcome, error) {
	return tree.Kill(w.now.Add(5 * time.Second))
}

var fairRules = []rules{{}, {table: true}, {subreaper: true}, {subreaper: true, table: true}}

func TestKillEndsEveryInterleaving(t *testing.T) {
	testenv.Slow(t)
	reused := 0
	inEachWorld(t, func(w *world, tree *walk.Walk) error {
		outcome, err := kill(w, tree)
		if n := w.count(lost); n > 0 || len(outcome.Survivors) > 0 {
			return fmt.Errorf("%d processes were lost, and %d reported as survivors", n, len(outcome.Survivors))
		}
		if slices.ContainsFunc(w.all, func(p *process) bool {
			successor := w.byPID[p.id.PID]
			return p.ours && successor != nil && !successor.ours
		}) {
			reused++
		}
		return err
	}, fairRules...)
	if reused < seeds {
		t.Errorf("a stranger took over a member's pid in only %d runs, too few to prove much", reused)
	}
}

// The control for the test above: the world does punish a walk that does not wait.
func TestChildrenAreLostUnlessTheStopIsAwaited(t *testing.T) {
	losses := 0
	inEachWorld(t, func(w *world, tree *walk.Walk) error {
		_, err := kill(w, tree)
		losses += min(1, w.count(lost))
		return err
	}, rules{lying: true})
	if losses == 0 {
		t.Errorf("no child was lost in %d runs", seeds)
	}
	t.Logf("%d of %d runs lost a child", losses, seeds)
}

func TestKillAsFoundNamesWhatItSignalsAndSparesStrangers(t *testing.T) {
	below := 0
	inEachWorld(t, func(w *world, _ *walk.Walk) error {
		signalled := walk.KillAsFound(w, w.seeds, w.now.Add(time.Second))
		below += max(0, len(signalled)-1)
		for _, p := range w.all {
			if p.killPending && !slices.ContainsFunc(signalled, func(s proclist.Process) bool { return s.ID == p.id }) {
				return fmt.Errorf("pid %d was killed and not named", p.id.PID)
			}
		}
		return nil
	}, fairRules...)
	if below < seeds {
		t.Errorf("only %d processes below a root were signalled, too few to prove much", below)
	}
}

func TestListPutsOlderProcessesFirst(t *testing.T) {
	below := 0
	inEachWorld(t, func(w *world, _ *walk.Walk) error {
		listed, err := walk.List(w, w.seeds, walk.Descendants)
		if !slices.IsSortedFunc(listed, func(a, b proclist.Process) int { return cmp.Compare(a.Start, b.Start) }) {
			return fmt.Errorf("the order is %+v", listed)
		}
		below += max(0, len(listed)-1)
		return err
	}, rules{subreaper: true})
	if below < seeds {
		t.Errorf("only %d processes below a root were listed, too few to prove much", below)
	}
}

func TestHostileTreesCostABoundedWaitAndAreNamed(t *testing.T) {
	named := 0
	inEachWorld(t, func(w *world, tree *walk.Walk) error {
		outcome, err := kill(w, tree)
		for _, survivor := range outcome.Survivors {
			if named++; !strings.Contains(survivor.Cause, "no permission") {
				return fmt.Errorf("pid %d survived because %q", survivor.PID, survivor.Cause)
			}
		}
		rootNamed := slices.ContainsFunc(outcome.Survivors, func(s walk.Survivor) bool { return s.ID == w.root.id })
		if w.root.life < zombie && !rootNamed {
			return errors.New("the root survived and was not named")
		}
		return err
	}, rules{hostile: true}, rules{hostile: true, table: true})
	if named == 0 {
		t.Error("no survivor was ever named")
	}
}

func TestFreezeHoldsTheWholeTreeUntilThaw(t *testing.T) {
	testenv.Slow(t)
	inEachWorld(t, func(w *world, tree *walk.Walk) error {
		defer tree.Thaw()
		err := tree.Freeze()
		if n := w.count(func(p *process) bool { return lost(p) && p.life != stopped }); n > 0 {
			return fmt.Errorf("%d processes still run", n)
		}
		met := map[int]bool{}
		for _, p := range slices.Backward(tree.Processes()) {
			if met[p.PID] = true; met[p.Parent] {
				return fmt.Errorf("pid %d is listed before its parent", p.PID)
			}
		}
		return err
	}, fairRules...)
}

func TestAFailedListingLeavesNothingStopped(t *testing.T) {
	broken := errors.New("out of descriptors")
	inEachWorld(t, func(w *world, tree *walk.Walk) error {
		var want error
		w.hook = func() error {
			if w.chance(3) {
				want = broken
				return broken
			}
			return nil
		}
		if _, err := kill(w, tree); !errors.Is(err, want) {
			return fmt.Errorf("got error %v, want %v", err, want) //nolint:errorlint // either may be nil
		}
		return nil
	}, rules{})
}

func TestAPanicLeavesNothingStopped(t *testing.T) {
	inEachWorld(t, func(w *world, tree *walk.Walk) (err error) {
		defer func() { _ = recover() }()
		w.hook = func() error {
			if w.chance(2) {
				panic("a bug")
			}
			return nil
		}
		_, err = kill(w, tree)
		return err
	}, rules{})
}

// freezeStoppedRoot returns a walk that holds a root which was stopped already.
func freezeStoppedRoot(t *testing.T, traced bool) (*world, *walk.Walk) {
	t.Helper()
	w := newWorld(1, rules{sheltered: true})
	for _, p := range w.all {
		p.waker = false
	}
	w.root.life, w.root.traced, w.forksLeft = stopped, traced, 0
	tree := walk.New(w, w.seeds, walk.SeedsOnly)
	if err := tree.Freeze(); err != nil {
		t.Fatal(err)
	}
	if got := tree.Processes(); len(got) != 1 || got[0].State != proclist.Stopped {
		t.Fatalf("froze %v, want the stopped root alone", got)
	}
	return w, tree
}

func TestThawLeavesStoppedWhatWasStoppedBefore(t *testing.T) {
	w, tree := freezeStoppedRoot(t, false)
	if tree.Thaw(); w.root.life != stopped {
		t.Error("the root was resumed")
	}
}

func TestThawLeavesNoStopPendingForATracedProcess(t *testing.T) {
	w, tree := freezeStoppedRoot(t, true)
	if tree.Thaw(); w.root.stopPending {
		t.Error("the root will stop for good as soon as its tracer lets it run")
	}
}

func TestThawResumesWhatWasWokenAndStoppedAgain(t *testing.T) {
	w, tree := freezeStoppedRoot(t, false)
	w.root.resume()
	if err := tree.Freeze(); err != nil || w.root.life != stopped {
		t.Fatalf("the root was not stopped again (%v)", err)
	}
	if tree.Thaw(); leftStopped(w.root) {
		t.Error("the root was left stopped")
	}
}
