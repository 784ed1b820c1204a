package walk

import (
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

const (
	// freezeBound limits the passes over a tree that will not hold still.
	freezeBound = 3 * time.Second
	// stopPatience is what one process gets: on a loaded machine it must first
	// be scheduled.
	stopPatience = time.Second
	// blockedPatience is what a process in an uninterruptible wait gets. The
	// parent in a vfork stays in one for as long as its child is frozen.
	blockedPatience = 25 * time.Millisecond
	// levelPatience is how long a level is waited for before the walk looks below
	// it all the same. What keeps undoing its stops may be down there.
	levelPatience = 2 * time.Millisecond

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
	deadline := w.kernel.Now().Add(freezeBound)
	for w.changed = true; w.changed && w.kernel.Now().Before(deadline); {
		w.changed = false
		w.admitSeeds()
		for level := slices.Clone(w.members); len(level) > 0; level = w.admitChildren(level) {
			w.halt(level)
		}
	}
	finished = true
	return w.err
}

// halt tells each of level to stop, and waits a while to see that it has. If
// one has not, this pass will not be the last.
func (w *Walk) halt(level []*member) {
	for _, m := range level {
		if m.phase == loose {
			w.askToStop(m)
		}
	}
	live := slices.DeleteFunc(slices.Clone(level), func(m *member) bool { return m.phase == exited })
	unsettled := slices.DeleteFunc(w.look(live...), w.settled)
	for pause := shortestPause; len(unsettled) > 0 && pause < levelPatience; pause *= 2 {
		w.kernel.Pause(pause)
		unsettled = slices.DeleteFunc(w.look(unsettled...), w.settled)
	}
	w.changed = w.changed || len(unsettled) > 0
}

func (w *Walk) askToStop(m *member) {
	// A process that its tracer has stopped keeps SIGSTOP for later. Taking that
	// back would also continue one that was stopped on purpose.
	if m.State == proclist.Stopped && !w.killing {
		return
	}
	switch err := m.handle.Stop(); {
	case errors.Is(err, proclist.ErrGone):
		w.drop(m)
	case err != nil:
		m.phase = stubborn
	case m.asked.IsZero():
		m.asked = w.kernel.Now()
	}
}

// settled reports whether there is no more use in waiting for m, which has just
// been looked at.
func (w *Walk) settled(m *member) bool {
	if m.State == proclist.Stopped {
		w.changed = w.changed || m.phase != frozen
		m.phase = frozen
		return true
	}
	if m.barren = false; m.phase == frozen { // someone has woken it
		m.phase, m.asked, w.changed = loose, w.kernel.Now(), true
	}
	if m.phase == loose {
		// SIGCONT also cancels a stop that has not landed yet, so ask again.
		w.askToStop(m)
	}
	if m.phase == loose && w.outOfPatience(m) {
		m.phase = stubborn
	}
	return m.phase != loose
}

func (w *Walk) outOfPatience(m *member) bool {
	patience := stopPatience
	switch m.State {
	case proclist.Exiting:
		return true // it will fork no more, and is about to lose its children
	case proclist.Blocked:
		patience = blockedPatience
	}
	return w.kernel.Now().Sub(m.asked) >= patience
}

// Thaw resumes what the walk stopped and lets go. Children go first, so that a
// parent that watches for stops, as a shell does, has none to see.
func (w *Walk) Thaw() {
	defer w.release()
	for _, m := range slices.Backward(w.parentsFirst()) {
		m.resume()
	}
}

func (m *member) resume() {
	if !m.asked.IsZero() {
		_ = m.handle.Resume() // it is gone, or beyond our reach now
	}
}
