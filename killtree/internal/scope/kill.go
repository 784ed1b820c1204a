package scope

import (
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// KillBound is how long killed processes get to go. Freeing many gigabytes
	// takes seconds; a process stuck on a dead file server takes for ever.
	KillBound = 5 * time.Second
	// strikeBound is how long a strike gets before a walk takes over. A tree
	// that breeds faster than it is struck must be frozen first.
	strikeBound = 250 * time.Millisecond
)

// Kill implements [Keeper].
func (s *Scope) Kill(extent Extent) (walk.Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.asked = nil }()
	deadline := time.Now().Add(KillBound)
	if extent != Whole {
		s.thaw()
		return s.newWalk(extent).Kill(deadline)
	}

	// A strike orphans what only parent links could have found, so they go first.
	var t tally
	if s.frozen == nil && s.strategy.hasTrait(needsParentLinks) {
		s.frozen = s.newWalk(Whole)
	}
	if s.frozen != nil {
		t.add(s.frozen.Kill(deadline))
		s.frozen = nil
	}
	for _, m := range s.mechanisms {
		v := s.view()
		v.killed = t.Killed
		t.add(walk.Outcome{Killed: m.strike(v, time.Now().Add(strikeBound))}, nil)
	}
	if !t.finish(func() *walk.Walk { return s.newWalk(Whole) }, s.mayHold, deadline) {
		if s.strategy.hasTrait(adopts) {
			t.unseen = s.mayHold() // the last walk's dead are not survivors
		}
		for _, m := range s.consulted {
			t.nameUnlisted(m.held())
		}
	}
	t.Warnings = s.takeWarnings()
	return t.result()
}

// KillFrom ends the trees below seeds, which need not be in any scope. Struck
// are those of their processes that the caller has just killed.
func KillFrom(seeds walk.Seeds, struck ...proclist.Process) (walk.Outcome, error) {
	t := tally{Outcome: walk.Outcome{Killed: struck}}
	newWalk := func() *walk.Walk { return walk.New(kernel.New(), seeds, walk.Descendants) }
	t.finish(newWalk, func() bool { return false }, time.Now().Add(KillBound))
	return t.result()
}

// A tally adds up several attempts on one tree.
type tally struct {
	walk.Outcome
	err error
	// unseen says that something is there which no walk could get hold of.
	unseen bool
}

func (t *tally) add(outcome walk.Outcome, err error) {
	t.Killed = append(t.Killed, outcome.Killed...)
	t.Survivors = append(t.Survivors, outcome.Survivors...)
	if t.err == nil {
		t.err = err
	}
}

// finish walks until a walk finds nothing, and reports whether the tree was
// then seen gone or its survivors named.
func (t *tally) finish(newWalk func() *walk.Walk, mayHold func() bool, deadline time.Time) bool {
	t.unseen = !kernel.Poll(deadline, func() bool {
		outcome, err := newWalk().Kill(deadline)
		t.add(outcome, err)
		return len(outcome.Survivors) > 0 || len(outcome.Killed) == 0 && !mayHold()
	})
	return !t.unseen
}

// nameUnlisted records members that the process list does not show,
// as under hidepid once they have changed their user.
func (t *tally) nameUnlisted(pids []int) {
	for _, pid := range pids {
		t.unseen = false
		t.Survivors = append(t.Survivors, walk.Survivor{
			Process: proclist.Process{ID: proclist.ID{PID: pid}, UID: -1},
			Cause:   "it could be neither ended nor looked up",
		})
	}
}

// result lists each process once, by what became of it in the end.
func (t *tally) result() (walk.Outcome, error) {
	listed := make(map[int][]proclist.ID, len(t.Killed))
	repeated := func(id proclist.ID) bool {
		earlier := listed[id.PID]
		listed[id.PID] = append(earlier, id)
		return slices.ContainsFunc(earlier, func(other proclist.ID) bool { return walk.Same(id, other) })
	}
	t.Survivors = slices.DeleteFunc(t.Survivors, func(s walk.Survivor) bool {
		if s.Start != 0 && kernel.Exited(s.ID) {
			t.Killed = append(t.Killed, s.Process)
			return true
		}
		return repeated(s.ID)
	})
	t.Killed = slices.DeleteFunc(t.Killed, func(p proclist.Process) bool { return repeated(p.ID) })
	if t.unseen {
		t.err = errors.Join(t.err, errors.New("processes kept appearing, and the tree was not seen to be gone"))
	}
	return t.Outcome, t.err
}
