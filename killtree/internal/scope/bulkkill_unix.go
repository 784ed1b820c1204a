//go:build unix

package scope

import (
	"errors"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// dodgedKill waits until the deadline for a process to exit, and reports whether it left its
// group or cgroup before that was killed. One that is only slow to die must count as killed,
// since it may be gone before the next walk can name it. If it stays, that walk reports it.
func dodgedKill(id proclist.ID, deadline time.Time, isMember func(proclist.Process) bool) bool {
	if kernel.Poll(deadline, func() bool { return kernel.Exited(id) }) {
		return false
	}
	if p, err := kernel.Lookup(id); err == nil && isMember(p) {
		return false
	}
	// Look again, since a process leaves its cgroup as it exits.
	p, err := kernel.Lookup(id)
	return !errors.Is(err, proclist.ErrGone) && (err != nil || p.State < proclist.Exiting)
}
