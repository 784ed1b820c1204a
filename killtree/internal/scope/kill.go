package scope

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// KillTimeout is how long killed processes get to go. Freeing many gigabytes
	// takes seconds; a process stuck on a dead file server takes for ever.
	KillTimeout = 5 * time.Second
	// bulkKillTimeout is how long a bulk kill gets before a walk takes over. A tree
	// that forks faster than it is killed must be frozen first.
	bulkKillTimeout = 250 * time.Millisecond
)

var errEscaped = errors.New("a process has escaped: it still holds the descriptor that the tree inherited, but could not be found")

// Kill implements [Controller].
func (s *Scope) Kill(selection Selection) (walk.Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.terminated = nil }()
	deadline := time.Now().Add(KillTimeout)
	if selection != WholeTree {
		defer s.thaw() // only afterwards, or the selection would run again for a moment
		return s.newWalk(selection).Kill(deadline)
	}

	// A bulk kill would orphan the processes that only parent links can find, so a
	// walk kills those first.
	var results killResults
	if s.frozen == nil && s.strategy.hasTrait(needsParentLinks) {
		s.frozen = s.newWalk(WholeTree)
	}
	if s.frozen != nil {
		results.add(s.frozen.Kill(deadline))
		s.frozen = nil
	}
	for _, m := range s.mechanisms {
		v := s.systemView()
		v.killed = results.Killed
		results.add(walk.Outcome{Killed: m.bulkKill(v, time.Now().Add(bulkKillTimeout))}, nil)
	}
	if !results.walkUntilGone(func() *walk.Walk { return s.newWalk(WholeTree) }, s.mayHaveMembers, deadline) {
		if s.strategy.hasTrait(adoptsOrphans) {
			results.unconfirmed = s.mayHaveMembers() // reap what the last walk killed, which is not a survivor
		}
		for _, m := range s.memberSources {
			results.addUnlistedSurvivors(m.memberPIDs())
		}
		results.Escaped = slices.ContainsFunc(s.memberSources, mechanism.hasEscapee)
	}
	if results.Warnings = s.takeWarnings(); !s.strategy.Has(Reaper | Cgroup) {
		results.warnOfHidden()
	}
	return results.result()
}

// KillFrom ends the trees below seeds, which need not be in any scope.
func KillFrom(seeds walk.Seeds) (walk.Outcome, error) {
	results := killFrom(seeds, nil, func() bool { return false })
	results.warnOfHidden()
	return results.result()
}

// killFrom adds to the outcome signalled, the members that the caller has just
// killed. After a walk that found nothing, it goes on if mayHaveMembers says so.
func killFrom(seeds walk.Seeds, signalled []proclist.Process, mayHaveMembers func() bool) *killResults {
	results := &killResults{Outcome: walk.Outcome{Killed: signalled}}
	newWalk := func() *walk.Walk { return walk.New(kernel.New(), seeds, walk.Descendants) }
	results.walkUntilGone(newWalk, mayHaveMembers, time.Now().Add(KillTimeout))
	return results
}

// killResults adds up the outcomes of several attempts to kill one tree.
type killResults struct {
	walk.Outcome
	err error
	// unconfirmed says that the tree may still have a member that no walk could catch.
	unconfirmed bool
}

func (r *killResults) add(outcome walk.Outcome, err error) {
	r.Killed = append(r.Killed, outcome.Killed...)
	r.Survivors = append(r.Survivors, outcome.Survivors...)
	if r.err == nil {
		r.err = err
	}
}

// walkUntilGone repeats the kill until a walk finds nothing. It reports whether,
// by the deadline, the tree was seen to be gone or its survivors were identified.
func (r *killResults) walkUntilGone(newWalk func() *walk.Walk, mayHaveMembers func() bool, deadline time.Time) bool {
	r.unconfirmed = !kernel.Poll(deadline, func() bool {
		outcome, err := newWalk().Kill(deadline)
		r.add(outcome, err)
		return len(outcome.Survivors) > 0 || len(outcome.Killed) == 0 && !mayHaveMembers()
	})
	return !r.unconfirmed
}

// warnOfHidden is for a tree that was found by its parent links, since that between
// two hidden processes cannot be read.
func (r *killResults) warnOfHidden() {
	if i := slices.IndexFunc(r.Killed, func(p proclist.Process) bool { return p.Hidden }); i >= 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("/proc hid pid %d (hidepid), so what it started may have escaped", r.Killed[i].PID))
	}
}

// addUnlistedSurvivors records members that the process list does not show,
// as under hidepid once they have changed their user.
func (r *killResults) addUnlistedSurvivors(pids []int) {
	for _, pid := range pids {
		r.unconfirmed = false
		r.Survivors = append(r.Survivors, walk.Survivor{
			Process: proclist.Process{ID: proclist.ID{PID: pid}, UID: -1, Hidden: true},
			Cause:   "it could be neither ended nor looked up",
		})
	}
}

// result lists each process once, by what became of it in the end.
func (r *killResults) result() (walk.Outcome, error) {
	listed := make(map[int][]proclist.ID, len(r.Killed))
	repeated := func(id proclist.ID) bool {
		earlier := listed[id.PID]
		listed[id.PID] = append(earlier, id)
		return slices.ContainsFunc(earlier, func(other proclist.ID) bool { return walk.Same(id, other) })
	}
	r.Survivors = slices.DeleteFunc(r.Survivors, func(s walk.Survivor) bool {
		if s.Start != 0 && !s.Hidden && kernel.Exited(s.ID) {
			r.Killed = append(r.Killed, s.Process)
			return true
		}
		return repeated(s.ID)
	})
	r.Killed = slices.DeleteFunc(r.Killed, func(p proclist.Process) bool { return repeated(p.ID) })
	if r.Escaped {
		r.err = errors.Join(r.err, errEscaped)
	} else if r.unconfirmed {
		r.err = errors.Join(r.err, errors.New("processes kept appearing, and the tree was not seen to be gone"))
	}
	return r.Outcome, r.err
}
