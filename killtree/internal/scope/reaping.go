package scope

import (
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// reapInterval is how long a wait for one process goes on without reaping others.
const reapInterval = 10 * time.Millisecond

// reapingKernel reaps while a walk waits, since nothing else can while the walk
// holds the scope's lock. The first process of a PID namespace does not finish
// exiting until all the others have been reaped, and some of those may be the
// reaper's children.
type reapingKernel struct {
	walk.Kernel
	reap func()
}

func (k reapingKernel) Open(pid int) (walk.Handle, proclist.Process, error) {
	handle, process, err := k.Kernel.Open(pid)
	if err != nil {
		return nil, process, err
	}
	return reapingHandle{handle, k.reap}, process, nil
}

type reapingHandle struct {
	walk.Handle
	reap func()
}

func (h reapingHandle) Await(deadline time.Time) bool {
	for time.Until(deadline) > reapInterval {
		if h.Handle.Await(time.Now().Add(reapInterval)) {
			return true
		}
		h.reap()
	}
	return h.Handle.Await(deadline)
}
