package supervisor

import (
	"os"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// takeOverFrom reaps a dead stand-in, since a reaper keeps its orphans even as a
// zombie. The owner's exec.Cmd then finds no status, but that is lost in any case.
func (*household) takeOverFrom(standIn *os.Process) { _, _ = standIn.Wait() }

// orphansFrom returns the tree of a reaped supervisor, which the kernel hands over
// under that supervisor's pid.
func (h *household) orphansFrom(supervisor int) []proclist.Process {
	return h.orphansAmong(kernel.Subtree(supervisor))
}

func (*household) knowsOrigins() bool { return true }
