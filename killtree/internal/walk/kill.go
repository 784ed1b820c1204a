package walk

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// An Outcome is the result of killing a tree.
type Outcome struct {
	Killed    []proclist.Process
	Survivors []Survivor
	// Escaped says that a process is known to be alive, but could not be found.
	Escaped bool
	// Warnings give the reasons why a process may have been missed.
	Warnings []string
}

// A Survivor is a process that could not be ended.
type Survivor struct {
	proclist.Process
	Cause string
}

// String is the process and the cause.
func (s Survivor) String() string { return s.Process.String() + ": " + s.Cause }

// Kill freezes the tree, kills it, waits until the deadline to see it gone, and
// releases the handles. After an error, processes that could not be listed may
// remain.
func (w *Walk) Kill(deadline time.Time) (Outcome, error) {
	w.killing = true
	for _, m := range w.members {
		if m.phase == frozen && m.stopRequestedAt.IsZero() {
			m.phase, m.childless = stopping, false // whoever stopped it may resume it
		}
	}
	err := w.Freeze()
	defer w.release()

	members := w.parentsFirst()
	killErrs := make([]error, len(members))
	for i, m := range slices.Backward(members) {
		if killErrs[i] = m.handle.Kill(); killErrs[i] != nil {
			m.resume()
		}
	}

	var outcome Outcome
	// Even past the deadline, a process gets time to die before it is reported as stuck.
	if earliest := w.kernel.Now().Add(stopTimeout); deadline.Before(earliest) {
		deadline = earliest
	}
	for i, m := range members {
		switch killErr := killErrs[i]; {
		case errors.Is(killErr, proclist.ErrGone):
		case killErr != nil:
			outcome.Survivors = append(outcome.Survivors, Survivor{m.asFound(), refusedCause(m, killErr)})
		case m.handle.Await(deadline):
			outcome.Killed = append(outcome.Killed, m.asFound())
		default:
			outcome.Survivors = append(outcome.Survivors, Survivor{m.asFound(), stuckCause(m)})
		}
	}
	return outcome, err
}

// KillAsFound goes down the tree once, and kills each level as soon as it has found the
// next. It neither freezes nor waits, so it misses what is forked meanwhile and ignores
// errors. It returns the processes that it has signalled by the deadline.
func KillAsFound(kernel Kernel, seeds Seeds, deadline time.Time) (signalled []proclist.Process) {
	w := New(kernel, seeds, Descendants)
	for level := w.addSeeds(); len(level) > 0; {
		var next []*member
		if kernel.Now().Before(deadline) {
			next = w.addChildren(level)
		}
		for _, m := range level {
			if m.handle.Kill() == nil {
				signalled = append(signalled, m.asFound())
			}
			m.handle.Close()
			w.drop(m)
		}
		level = next
	}
	return signalled
}

func refusedCause(m *member, killErr error) string {
	if !errors.Is(killErr, fs.ErrPermission) {
		return killErr.Error()
	}
	if m.UID < 0 {
		return "no permission to end it"
	}
	return fmt.Sprintf("no permission to signal it: it runs as uid %d", m.UID)
}

func stuckCause(m *member) string {
	cause := "stuck in the kernel: it was killed but has not exited"
	if usage, err := m.Usage(); err == nil && usage.WaitingIn != "" {
		cause += ", and waits in " + usage.WaitingIn
	}
	return cause
}
