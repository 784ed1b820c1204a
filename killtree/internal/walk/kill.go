package walk

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// An Outcome is what became of a tree.
type Outcome struct {
	Killed    []proclist.Process
	Survivors []Survivor
	// Warnings tell of gaps in the evidence, through which a process may have escaped.
	Warnings []string
}

// A Survivor is a process that could not be ended.
type Survivor struct {
	proclist.Process
	Cause string
}

// Kill freezes the tree, kills it, waits until the deadline to see it gone,
// and lets go. After an error, processes that could not be listed may remain.
func (w *Walk) Kill(deadline time.Time) (Outcome, error) {
	w.killing = true
	for _, m := range w.members {
		if m.phase == frozen && m.asked.IsZero() {
			m.phase, m.barren = loose, false // whoever stopped it may let it go
		}
	}
	err := w.Freeze()
	defer w.release()

	members := w.parentsFirst()
	refusals := make([]error, len(members))
	for i, m := range slices.Backward(members) {
		if refusals[i] = m.handle.Kill(); refusals[i] != nil {
			m.resume()
		}
	}

	var outcome Outcome
	// However late it is, nothing is called stuck without having had time to die.
	if earliest := w.kernel.Now().Add(stopPatience); deadline.Before(earliest) {
		deadline = earliest
	}
	for i, m := range members {
		switch refusal := refusals[i]; {
		case errors.Is(refusal, proclist.ErrGone):
		case refusal != nil:
			outcome.Survivors = append(outcome.Survivors, Survivor{m.asFound(), refusedCause(m, refusal)})
		case m.handle.Await(deadline):
			outcome.Killed = append(outcome.Killed, m.asFound())
		default:
			outcome.Survivors = append(outcome.Survivors, Survivor{m.asFound(), stuckCause(m)})
		}
	}
	return outcome, err
}

func refusedCause(m *member, refusal error) string {
	if !errors.Is(refusal, fs.ErrPermission) {
		return refusal.Error()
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
