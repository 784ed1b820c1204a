package probe

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

const (
	// eventTimeout bounds the wait for something that is expected to happen.
	eventTimeout = 10 * time.Second
	// startTimeout bounds the wait for a fixture to start or exit. On a busy emulator
	// the start alone can take ten seconds.
	startTimeout = time.Minute
	// The bounds of lab.window.
	minWindow = 25 * time.Millisecond
	maxWindow = time.Second
	// minSleep is the shortest sleep that Go times accurately; shorter waits spin.
	minSleep = time.Millisecond
)

// A state is a process's state, reduced to what matters to a killer.
type state string

const (
	live    state = "live"
	stopped state = "stopped"
	dying   state = "dying"
	dead    state = "dead" // a zombie, or gone
)

// waitUntil polls until the condition holds or the time is up.
func (l *lab) waitUntil(limit time.Duration, holds func() bool) bool {
	for began := time.Now(); l.ok(); {
		// Read before the test, so that the last test comes after the deadline
		// even if this thread is kept waiting.
		waited := time.Since(began)
		switch {
		case holds():
			return true
		case waited >= limit:
			return false
		case waited < minSleep:
			runtime.Gosched()
		default:
			select {
			case <-l.log.news:
			case <-time.After(minSleep):
			}
		}
	}
	return false
}

func (l *lab) sleep(d time.Duration) {
	l.waitUntil(d, func() bool { return false })
}

// watchFor watches, for the window, for something that may not happen.
func (l *lab) watchFor(what string, holds func() bool) bool {
	return l.watchLong(l.window, what, holds)
}

// watchLong is watchFor with a window of the caller's choice.
func (l *lab) watchLong(window time.Duration, what string, holds func() bool) bool {
	if l.waitUntil(window, holds) {
		return true
	}
	l.note("", "watched %v for %s: none", window.Round(time.Millisecond), what)
	return false
}

// find returns the kernel's record of a process, which is a Zombie once it is gone.
func (l *lab) find(p *process) proclist.Process {
	gone := proclist.Process{ID: p.ID, State: proclist.Zombie}
	if !l.ok() || p.reaped() {
		return gone
	}
	now, err := proclist.Find(p.PID)
	if err != nil {
		if !errors.Is(err, proclist.ErrGone) {
			l.fail(err)
		}
		return gone
	}
	if p.Start != 0 && now.Start != 0 && now.Start != p.Start {
		return gone
	}
	return now
}

// state looks at a process, and notes any change.
func (l *lab) state(p *process) state {
	now := live
	switch l.find(p).State {
	case proclist.Stopped:
		now = stopped
	case proclist.Exiting:
		now = dying
	case proclist.Zombie:
		now = dead
	}
	if now != p.seen && l.ok() {
		p.seen = now
		l.log.note(p.name, "is %s", now)
	}
	return now
}

// reaches waits for a state that is expected.
func (l *lab) reaches(p *process, want state) bool {
	return l.waitUntil(eventTimeout, func() bool { return l.state(p) == want })
}

func (l *lab) mustReach(p *process, want state) {
	if !l.reaches(p, want) {
		l.fail(fmt.Errorf("%s was %s and not %s after %v", p.name, p.seen, want, eventTimeout))
	}
}

// stays watches for the window, and reports whether the state lasted.
func (l *lab) stays(p *process, in state) bool {
	return !l.watchFor("a change in "+p.name, func() bool { return l.state(p) != in })
}

// survives reports whether a process that may have been killed keeps running.
func (l *lab) survives(p *process) bool {
	if l.stays(p, live) {
		return true
	}
	l.mustReach(p, dead)
	return false
}

func (l *lab) heard(name string, kind messageKind) bool {
	_, said := l.log.find(name, kind)
	return said
}

func (l *lab) hears(name string, kind messageKind) bool {
	return l.waitUntil(startTimeout, func() bool { return l.heard(name, kind) })
}

func (l *lab) mustHear(name string, kind messageKind) (pid int) {
	if !l.hears(name, kind) {
		l.fail(fmt.Errorf("%s did not say %q within %v", name, kind, startTimeout))
	}
	pid, _ = l.log.find(name, kind)
	return pid
}

// hearAll returns once the lab has read every message that was written before the call.
func (l *lab) hearAll() {
	if !l.ok() {
		return
	}
	before := l.log.count(labName, saysMark)
	_, err := fmt.Fprint(l.messages.write, messageLine(labName, os.Getpid(), saysMark, ""))
	l.fail(err)
	if !l.waitUntil(startTimeout, func() bool { return l.log.count(labName, saysMark) > before }) {
		l.fail(errors.New("the fixtures' messages are no longer being read"))
	}
}

// groupMembers lists the living processes in a root's group, other than the root.
// For a forking fixture these are its children, even once it has died.
func (l *lab) groupMembers(leader *process) []int {
	_, err := sigNull.number() // Only systems with signals have groups.
	if l.fail(err); !l.ok() {
		return nil
	}
	table, err := proclist.Snapshot()
	if err != nil {
		l.fail(err)
		return nil
	}
	var pids []int
	for _, p := range table.All() {
		if p.Group == leader.PID && p.PID != leader.PID && p.State != proclist.Zombie {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// children returns groupMembers, and adds them to the timeline.
func (l *lab) children(leader *process) []int {
	pids := l.groupMembers(leader)
	l.note(leader.name, "has children %v", pids)
	return pids
}

// hasNewChild reports whether a fixture has a child that an earlier list lacks.
func (l *lab) hasNewChild(leader *process, listed []int) bool {
	return slices.ContainsFunc(l.children(leader), func(pid int) bool { return !slices.Contains(listed, pid) })
}

// startForker starts a fixture that forks without end, and returns at a random
// point of its loop.
func (l *lab) startForker(p plan) *process {
	forker := l.start(p)
	l.ensureThaw(forker)
	if !l.waitUntil(startTimeout, func() bool { return len(l.groupMembers(forker)) > 0 }) {
		l.fail(errors.New("the fixture never forked"))
	}
	l.sleep(rand.N(5 * time.Millisecond))
	return forker
}

// parentOf returns the pid that the system gives as a live process's parent.
func (l *lab) parentOf(p *process) int {
	parent := l.find(p).Parent
	if l.state(p) != live {
		l.fail(fmt.Errorf("%s is %s, so its parent cannot be asked for", p.name, p.seen))
	}
	l.note(p.name, "names pid %d as its parent", parent)
	return parent
}
