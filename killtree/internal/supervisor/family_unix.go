//go:build unix

package supervisor

import (
	"errors"
	"os/exec"
	"slices"
	"sync"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// family is this process's children. It matters after [AdoptOrphans], when any
// child that is not a supervisor is an orphan.
var family household

type household struct {
	// mu is held from a fork until the child is on record, and while reaping.
	mu       sync.Mutex
	adopting bool
	// shared says that there were children before we adopted any, as after
	// `daemon & exec program`. Their orphans come to us as well.
	shared bool
	// supervisors are reaped by their exec.Cmd, and must be left to it.
	supervisors map[proclist.ID]bool
}

func (h *household) start(supervisor *exec.Cmd) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := supervisor.Start(); err != nil || !h.adopting {
		return err
	}
	// They are known by start time too, so an entry needs no timely removal.
	for id := range h.supervisors {
		if _, err := kernel.Lookup(id); errors.Is(err, proclist.ErrGone) {
			delete(h.supervisors, id)
		}
	}
	if p, err := proclist.Find(supervisor.Process.Pid); err == nil {
		h.supervisors[p.ID] = true
	}
	return nil
}

// strays returns the orphans that may be a dead supervisor's, and are no older
// than the first of its roots.
func (h *household) strays(supervisor int, roots []proclist.ID) []proclist.Process {
	return slices.DeleteFunc(h.orphansFrom(supervisor), func(p proclist.Process) bool {
		return len(roots) > 0 && p.Start < roots[0].Start
	})
}
