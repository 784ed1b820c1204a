package walk

import (
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

const (
	// freezeTimeout limits the passes over a tree that keeps changing.
	freezeTimeout = 3 * time.Second
	// stopTimeout is how long one process gets to stop. On a loaded machine it must
	// first be scheduled.
	stopTimeout = time.Second
	// blockedTimeout replaces stopTimeout for a process in an uninterruptible wait.
	// The parent in a vfork stays in such a wait for as long as its child is frozen.
	blockedTimeout = 25 * time.Millisecond
	// levelTimeout is how long the walk waits for one level of the tree to stop
	// before it goes on to the next. A process further down may be sending SIGCONT.
	levelTimeout = 2 * time.Millisecond

	shortestPause = 10 * time.Microsecond
)

// Freeze stops every process of the tree. After an error, which means that
// some may have been missed, the rest are held all the same.
func (w *Walk) Freeze() error {
	finished := false
	defer func() {
		if !finished { // a panic must not leave anything stopped
			w.Thaw()
		}
	}()
	// A pass that changes nothing proves the tree frozen. Until then a member
	// that still ran may have forked, or sent SIGCONT to one that had stopped.
	deadline := w.kernel.Now().Add(freezeTimeout)
	for w.changed = true; w.changed && w.kernel.Now().Before(deadline); {
		w.changed = false
		w.addSeeds()
		for level := slices.Clone(w.members); len(level) > 0; level = w.addChildren(level) {
			w.stopLevel(level)
		}
	}
	finished = true
	return w.err
}

// stopLevel tells each member of the level to stop, and waits briefly to see that
// it has. If one has not, there will be another pass.
func (w *Walk) stopLevel(level []*member) {
	for _, m := range level {
		if m.phase == stopping {
			w.requestStop(m)
		}
	}
	live := slices.DeleteFunc(slices.Clone(level), func(m *member) bool { return m.phase == exited })
	waiting := slices.DeleteFunc(w.refresh(live...), w.doneWaiting)
	for pause := shortestPause; len(waiting) > 0 && pause < levelTimeout; pause *= 2 {
		w.kernel.Pause(pause)
		waiting = slices.DeleteFunc(w.refresh(waiting...), w.doneWaiting)
	}
	w.changed = w.changed || len(waiting) > 0
}

func (w *Walk) requestStop(m *member) {
	// A process that its tracer has stopped keeps SIGSTOP for later. Taking that
	// back would also continue one that was stopped on purpose.
	if m.State == proclist.Stopped && !w.killing {
		return
	}
	switch err := m.handle.Stop(); {
	case errors.Is(err, proclist.ErrGone):
		w.drop(m)
	case err != nil:
		m.phase = unstoppable
	case m.stopRequestedAt.IsZero():
		m.stopRequestedAt = w.kernel.Now()
	}
}

// doneWaiting reports whether the walk can stop waiting for m, which has just been
// refreshed.
func (w *Walk) doneWaiting(m *member) bool {
	if m.State == proclist.Stopped {
		w.changed = w.changed || m.phase != frozen
		m.phase = frozen
		return true
	}
	if m.childless = false; m.phase == frozen { // someone has woken it
		m.phase, m.stopRequestedAt, w.changed = stopping, w.kernel.Now(), true
	}
	if m.phase == stopping {
		// SIGCONT also cancels a stop that is still pending, so ask again.
		w.requestStop(m)
	}
	if m.phase == stopping && w.stopTimedOut(m) {
		m.phase = unstoppable
	}
	return m.phase != stopping
}

func (w *Walk) stopTimedOut(m *member) bool {
	timeout := stopTimeout
	switch m.State {
	case proclist.Exiting:
		return true // it will fork no more, and is about to lose its children
	case proclist.Blocked:
		timeout = blockedTimeout
	}
	return w.kernel.Now().Sub(m.stopRequestedAt) >= timeout
}

// Thaw resumes the processes that the walk stopped and releases their handles.
// Children go first, so that a parent that watches for stops, as a shell does,
// sees none.
func (w *Walk) Thaw() {
	defer w.release()
	for _, m := range slices.Backward(w.parentsFirst()) {
		m.resume()
	}
}

func (m *member) resume() {
	if !m.stopRequestedAt.IsZero() {
		_ = m.handle.Resume() // it is gone, or we may no longer signal it
	}
}
