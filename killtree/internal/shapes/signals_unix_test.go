//go:build unix

package shapes

import (
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

func stateOf(pid int) proclist.State {
	p, err := proclist.Find(pid)
	if err != nil {
		return proclist.Zombie
	}
	return p.State
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for ctx := testContext(t); !happened(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func signalAll(t *testing.T, w *Witness, pids []int, sig syscall.Signal) {
	t.Helper()
	for _, pid := range pids {
		if err := openMember(t, w, pid).Signal(sig); err != nil {
			t.Fatal(err)
		}
	}
}

func allIn(state proclist.State, pids []int) func() bool {
	return func() bool { return !slices.ContainsFunc(pids, func(pid int) bool { return stateOf(pid) != state }) }
}

func bothForms(t *testing.T, shape string, test func(*testing.T, *Witness)) {
	for form, portable := range map[string]bool{"native": false, "portable": true} {
		t.Run(shape+"/"+form, func(t *testing.T) {
			w, _ := growTree(t, Spec{Shape: shape, Size: 4, Portable: portable})
			test(t, w)
		})
	}
}

func TestStoppedMembersAreCountedAndLeave(t *testing.T) {
	bothForms(t, "own-session", func(t *testing.T, w *Witness) {
		signalAll(t, w, w.PIDs(), syscall.SIGSTOP)
		eventually(t, "all have stopped", allIn(proclist.Stopped, w.PIDs()))
		wantSurvivors(t, w, 4, 4)
	})
}

func TestEveryMemberLeavesWhenTheWitnessDies(t *testing.T) {
	bothForms(t, "wide", func(t *testing.T, w *Witness) {
		closeIfOpen(&w.conn.lifeline) // all that the kernel does for a dead witness
		if _, err := w.WaitGone(testContext(t)); err != nil {
			t.Fatal(err)
		}
	})
}

// On NetBSD the reader here takes the end of the lifeline away from the members.
func TestMembersLeaveThoughAnotherReadTheEndOfTheLifeline(t *testing.T) {
	if runtime.GOOS == "linux" {
		t.Skip("the end of the lifeline wakes stopped members here, and no reader can take it")
	}
	bothForms(t, "wide", func(t *testing.T, w *Witness) {
		reader, err := openFIFO(filepath.Join(w.dir, lifelineFile), syscall.O_RDONLY)
		if err != nil {
			t.Fatal(err)
		}
		defer closeIfOpen(&reader)
		signalAll(t, w, w.PIDs(), syscall.SIGSTOP)
		eventually(t, "all have stopped", allIn(proclist.Stopped, w.PIDs()))
		closeIfOpen(&w.conn.lifeline)
		if n, err := syscall.Read(reader, make([]byte, 1)); n != 0 || err != nil {
			t.Fatalf("reading the lifeline gave %d, %v; want its end", n, err)
		}
		signalAll(t, w, w.PIDs(), syscall.SIGCONT)
		if _, err := w.WaitGone(testContext(t)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestSIGTERM(t *testing.T) {
	bothForms(t, "wide", func(t *testing.T, w *Witness) {
		signalAll(t, w, w.PIDs(), syscall.SIGTERM)
		if _, err := w.WaitGone(testContext(t)); err != nil {
			t.Fatal(err)
		}
		wantSurvivors(t, w, 0, 0)
	})
	bothForms(t, "deaf", func(t *testing.T, w *Witness) {
		signalAll(t, w, w.PIDs(), syscall.SIGTERM)
		wantSurvivors(t, w, 4, 4)
	})
	bothForms(t, "phoenix", func(t *testing.T, w *Witness) {
		signalAll(t, w, w.PIDs(), syscall.SIGTERM)
		eventually(t, "the first generation is dead", allIn(proclist.Zombie, w.PIDs()))
		wantSurvivors(t, w, 3, 3)
	})
}

func TestAHopperOutlivesItsPid(t *testing.T) {
	bothForms(t, "hopper", func(t *testing.T, w *Witness) {
		eventually(t, "it has hopped", allIn(proclist.Zombie, w.PIDs()[1:]))
		wantSurvivors(t, w, 2, 2)
	})
}

func TestWakersUndoAStop(t *testing.T) {
	bothForms(t, "wakers", func(t *testing.T, w *Witness) {
		pids := w.PIDs()
		signalAll(t, w, pids[:1], syscall.SIGSTOP)
		// A process with a stop pending is running or stopped, never asleep.
		eventually(t, "the root sleeps again", func() bool {
			state := stateOf(pids[0])
			return state == proclist.Sleeping || runtime.GOOS == "darwin" && state == proclist.Running
		})
	})
}

func TestAStormKeepsForking(t *testing.T) {
	bothForms(t, "storm", func(t *testing.T, w *Witness) {
		seen := map[int]bool{}
		eventually(t, "it has had many more members than at once", func() bool {
			table, err := proclist.Snapshot()
			if err != nil {
				t.Fatal(err)
			}
			root, _ := table.Find(w.PIDs()[0])
			for _, p := range table.Descendants(root) {
				seen[p.PID] = true
			}
			return len(seen) > 4+3*stormChildren
		})
	})
}
