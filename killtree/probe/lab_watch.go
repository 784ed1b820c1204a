package probe

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

const (
	// patience bounds the wait for something that is expected to happen.
	patience = 10 * time.Second
	// longPatience is for a fixture to start or exit. On a busy emulator the
	// start alone can take ten seconds.
	longPatience = time.Minute
	// The bounds of lab.window.
	leastWindow = 25 * time.Millisecond
	mostWindow  = time.Second
	// sleepGrain is the shortest sleep that Go keeps to; shorter waits spin.
	sleepGrain = time.Millisecond
)

// A state is what a killer cares to know of a process.
type state string

const (
	live    state = "live"
	stopped state = "stopped"
	dying   state = "dying"
	dead    state = "dead" // a zombie, or gone
)

// within polls until the condition holds or the time is up.
func (l *lab) within(limit time.Duration, holds func() bool) bool {
	for began := time.Now(); l.ok(); {
		// Read before the test, so that the last test comes after the deadline
		// even if this thread is kept waiting.
		waited := time.Since(began)
		switch {
		case holds():
			return true
		case waited >= limit:
			return false
		case waited < sleepGrain:
			runtime.Gosched()
		default:
			time.Sleep(sleepGrain)
		}
	}
	return false
}

func (l *lab) sleep(d time.Duration) {
	l.within(d, func() bool { return false })
}

// happens watches for something that may well not happen.
func (l *lab) happens(what string, holds func() bool) bool {
	if l.within(l.window, holds) {
		return true
	}
	l.note("", "watched %v for %s: none", l.window.Round(time.Millisecond), what)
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
	return l.within(patience, func() bool { return l.state(p) == want })
}

func (l *lab) mustReach(p *process, want state) {
	if !l.reaches(p, want) {
		l.fail(fmt.Errorf("%s was %s and not %s after %v", p.name, p.seen, want, patience))
	}
}

// stays watches for the window, and reports whether the state lasted.
func (l *lab) stays(p *process, in state) bool {
	return !l.happens("a change in "+p.name, func() bool { return l.state(p) != in })
}

// survives watches a running process that may have been killed.
func (l *lab) survives(p *process) bool {
	if l.stays(p, live) {
		return true
	}
	l.mustReach(p, dead)
	return false
}

func (l *lab) heard(name string, w word) bool {
	_, said := l.log.find(name, w)
	return said
}

func (l *lab) hears(name string, w word) bool {
	return l.within(longPatience, func() bool { return l.heard(name, w) })
}

func (l *lab) mustHear(name string, w word) (pid int) {
	if !l.hears(name, w) {
		l.fail(fmt.Errorf("%s did not say %q within %v", name, w, longPatience))
	}
	pid, _ = l.log.find(name, w)
	return pid
}

// members lists the others in a root's process group that are not dead. For a
// forking fixture these are its children, even once it has died.
func (l *lab) members(leader *process) []int {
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

// children is members, noted in the timeline.
func (l *lab) children(leader *process) []int {
	pids := l.members(leader)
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
	l.guard(forker)
	if !l.within(longPatience, func() bool { return len(l.members(forker)) > 0 }) {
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
