package supervisor

import (
	"os"
	"slices"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// takeOverFrom has nothing to do: its orphans came to us as it exited.
func (*household) takeOverFrom(*Client) {}

// orphansFrom returns every orphan, since Linux does not say where one came from.
func (h *household) orphansFrom(int) []proclist.Process { return h.orphansAmong(kernel.OwnChildren()) }

// knowsOrigins reports whether every orphan must have come from a supervisor.
// Pid 1 also gets those of processes that entered its namespace from outside.
func (h *household) knowsOrigins() bool {
	if h.shared || os.Getpid() != 1 {
		return !h.shared
	}
	table, err := proclist.Snapshot()
	return err == nil && !slices.ContainsFunc(table.All(), func(p proclist.Process) bool {
		return p.Parent == 0 && p.PID != 1
	})
}
