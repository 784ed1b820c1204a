package probe

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// A target is the process that a cell's signal is sent to.
//
// Where possible it is bare: a fork of this program with one thread and no Go runtime,
// so that no handler, thread or mask of Go's has a part in the answer. Elsewhere it is
// an ordinary fixture, for the cells in which those make no difference.
type target struct {
	*process
	lab  *lab
	cell cell
	bare bool

	// vforkChild is a pipe to the child whose exit ends the target's vfork.
	vforkChild *os.File
	held       bool // that child has not been told to go
	asked      int  // how many answers have been requested
	last       sighting
}

// A sighting is a target at rest.
type sighting struct {
	state   state // live, stopped or dead
	inVfork bool
	caught  bool // its handler has run
	pending bool // the kernel shows the cell's signal as pending
}

const (
	targetName     = "target"
	vforkChildName = "child"
	// The least lab.window, for each kind of target.
	minBareWindow = 2 * time.Millisecond
	minGoWindow   = 100 * time.Millisecond
)

// startTarget returns once the target is known to have the cell's disposition and to
// be in its state. With nil for cores, the signal must be one that dumps no core.
func (l *lab) startTarget(c cell, cores *coreDumps) *target {
	t := &target{lab: l, cell: c, bare: canForkBare && !l.goTargets}
	l.fail(c.check())
	if t.bare {
		t.startBare(cores)
	} else {
		t.startInGo(cores)
	}
	l.ensureThaw(t.process) // for the signals other than SIGSTOP that may stop it

	switch c.state {
	case whileRunning:
		l.mustReach(t.process, live)
	case whileStopped:
		l.freeze(t.process)
	case inVfork:
		t.held = true
		t.request(requestVfork)
		l.mustHear(vforkChildName, saysReady)
		t.mustWait(proclist.Blocked, "in vfork")
	case asZombie:
		t.request(requestExit)
		l.mustReach(t.process, dead)
	}
	t.last = sighting{state: l.state(t.process), inVfork: t.held}
	if c.state != asZombie && t.pending() {
		l.fail(fmt.Errorf("%s was pending before it was sent", c.signal))
	}
	return t
}

func (t *target) startBare(cores *coreDumps) {
	l, began := t.lab, time.Now()
	var childsEnd *os.File
	if l.ok() {
		var err error
		childsEnd, t.vforkChild, err = os.Pipe()
		l.fail(err)
		defer childsEnd.Close()
	}
	t.process = l.launchBy(targetName, func(lifeline *os.File) (*os.Process, error) {
		return forkBare(t.cell, cores, lifeline, l.messages.write, childsEnd)
	})
	l.mustHear(targetName, saysReady)
	l.window = min(max(time.Since(began), minBareWindow), maxWindow)
	if threads := l.find(t.process).Threads; l.ok() && threads != 1 {
		l.fail(fmt.Errorf("the kernel shows %d threads in the target, not 1", threads))
	}
	l.note(targetName, "has one thread, and has read back its disposition for %s: %s", t.cell.signal, t.cell.disposition)
	t.mustWait(proclist.Sleeping, "for a request")
}

func (t *target) startInGo(cores *coreDumps) {
	t.lab.fail(t.cell.checkForGoTarget())
	p := plan{Name: targetName, NoCore: cores != nil}
	switch {
	case t.cell.disposition == handled:
		p.Catch = t.cell.signal
	case t.cell.disposition == ignored:
		p.Ignore = t.cell.signal
	case t.cell.signal.catchable():
		p.Default = t.cell.signal
	}
	t.process = t.lab.start(p)
	// Another thread may act on the signal after the answer, so only time tells that none will.
	t.lab.window = max(t.lab.window, minGoWindow)
	t.lab.note(targetName, "is a Go process, and has read back its disposition for %s: %s", t.cell.signal, t.cell.disposition)
}

// checkForGoTarget refuses the cells in which Go's runtime would give the answer.
func (c cell) checkForGoTarget() error {
	switch {
	case c.disposition == blocked, c.state == inVfork:
		return unavailable("the target here has Go's threads, which can neither all block a signal nor all wait in vfork")
	case c.disposition == handled && (c.signal == sigProf || c.signal.isRealTime()):
		return unavailable("the target here has Go's handler, which passes on neither SIGPROF nor every real-time signal")
	}
	return nil
}

// mustWait returns once the kernel shows the target in that kind of wait.
func (t *target) mustWait(kind proclist.State, what string) {
	if !t.lab.waitUntil(eventTimeout, func() bool { return t.lab.find(t.process).State == kind }) {
		t.lab.fail(fmt.Errorf("the target was not seen to wait %s within %v", what, eventTimeout))
	}
	usage, _ := t.Usage() // The name of the wait is only for the reader.
	t.lab.note(targetName, "waits %s: %s in %s", what, kind, cmp.Or(usage.WaitingIn, "the kernel"))
}

func (t *target) close() { t.vforkChild.Close() }

func (t *target) request(r request) { t.lab.request(t.process, r) }

func (t *target) releaseFromVfork() {
	if t.held = false; t.lab.ok() {
		t.lab.log.note(vforkChildName, "← let your parent go")
		_, err := t.vforkChild.Write([]byte{0})
		t.lab.fail(err)
	}
}

// settle waits until the target has done all that it will do for now, and sets last.
//
// It asks the target for an answer. A thread acts on its signals before it returns from
// a system call, so an answer from a bare target, like a death, is final. One that is
// stopped or in vfork cannot answer. It is at rest if the kernel shows it so, both now
// and after the window, which allows for a kernel that wakes it only after kill returns.
func (t *target) settle() {
	l := t.lab
	t.asked++
	t.request(requestAnswer)
	var now sighting
	atRest := func() (ok bool) {
		now, ok = t.sight()
		return ok
	}
	for {
		if !l.waitUntil(startTimeout, atRest) {
			l.fail(fmt.Errorf("the target neither answered, stopped nor died within %v", startTimeout))
			t.last = sighting{state: dead}
			return
		}
		if first := now; t.isFinal(now) || !l.watchFor("a change in "+targetName, func() bool { return !atRest() || now != first }) {
			break
		}
	}
	l.hearAll()
	now.caught = l.heard(targetName, saysCaught)
	if now.pending = now.state != dead && t.pending(); now.pending {
		l.note(targetName, "has %s pending", t.cell.signal)
	}
	if t.bare && now.state == live && !now.inVfork && now.pending != (l.log.last(targetName) == saysPending) {
		l.fail(errors.New("the kernel's record and the target's sigpending disagree"))
	}
	t.last = now
}

func (t *target) isFinal(s sighting) bool {
	return s.state == dead || t.bare && s.state == live && !s.inVfork
}

// sight looks at the target once, and reports whether it is at rest.
func (t *target) sight() (s sighting, atRest bool) {
	l := t.lab
	answered := l.log.count(targetName, saysAwake, saysPending) == t.asked
	s = sighting{state: l.state(t.process), caught: l.heard(targetName, saysCaught)}
	s.inVfork = t.held && !answered && (s.state == stopped || s.state == live && l.find(t.process).State == proclist.Blocked)
	return s, s.state == dead || s.state == stopped || s.state == live && (answered || s.inVfork)
}

// pending is false where the kernel's record cannot be read.
func (t *target) pending() bool {
	if !t.bare || !t.lab.ok() {
		return false
	}
	number, _ := t.cell.signal.number() // The cell has been checked.
	pending, err := isPending(t.PID, number)
	t.lab.fail(err)
	return pending
}
