package supervisor

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// orphansFrom returns the tree of a dead supervisor, which the kernel hands over
// under that supervisor's pid.
func (h *household) orphansFrom(supervisor int) []proclist.Process {
	return h.orphansAmong(kernel.Subtree(supervisor))
}

func (*household) knowsOrigins() bool { return true }
