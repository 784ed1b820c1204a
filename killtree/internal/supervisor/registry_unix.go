//go:build unix

package supervisor

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// registry records which children of this process are supervisors. After
// [AdoptOrphans], every other child is an orphan.
var registry childRegistry

type childRegistry struct {
	// mu is held from a fork until the child is recorded, and while reaping.
	mu       sync.Mutex
	adopting bool
	// deaths gets SIGCHLD once orphans are being reaped, and is nil until then.
	deaths chan os.Signal
	// hadChildren says that this process had children before it began to adopt, as
	// after `daemon & exec program`. It adopts their orphans as well.
	hadChildren bool
	// supervisors are reaped by their exec.Cmd, and must be left to it.
	supervisors map[proclist.ID]bool
}

func (r *childRegistry) start(supervisor *exec.Cmd) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := supervisor.Start(); err != nil || !r.adopting {
		return err
	}
	// An entry includes the start time, so a stale one is harmless and can be
	// removed late.
	for id := range r.supervisors {
		if p, err := kernel.FindChild(id.PID); errors.Is(err, proclist.ErrGone) || err == nil && !walk.Same(p.ID, id) {
			delete(r.supervisors, id)
		}
	}
	if p, err := kernel.FindChild(supervisor.Process.Pid); err == nil {
		r.supervisors[p.ID] = true
	}
	return nil
}

// candidateOrphans returns the orphans that may be a dead supervisor's, and are no older
// than the first of its roots.
func (r *childRegistry) candidateOrphans(supervisor int, roots []proclist.ID) []proclist.Process {
	return slices.DeleteFunc(r.orphansFrom(supervisor), func(p proclist.Process) bool {
		return len(roots) > 0 && !p.Hidden && p.Start < roots[0].Start
	})
}
