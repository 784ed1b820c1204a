package supervisor

import (
	"os"
	"slices"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// inheritOrphansOf has nothing to do: a supervisor's orphans become our children
// as it exits.
func (*childRegistry) inheritOrphansOf(*Client) {}

// orphansFrom returns every orphan, since Linux does not say where one came from.
func (r *childRegistry) orphansFrom(int) []proclist.Process {
	return r.orphansAmong(kernel.OwnChildren())
}

// allOrphansAreFromSupervisors reports whether every orphan must have come from a supervisor.
// Pid 1 also gets those of processes that entered its namespace from outside.
func (r *childRegistry) allOrphansAreFromSupervisors() bool {
	if r.hadChildren || os.Getpid() != 1 {
		return !r.hadChildren
	}
	table, err := proclist.Snapshot()
	return err == nil && !slices.ContainsFunc(table.All(), func(p proclist.Process) bool {
		return p.Parent == 0 && p.PID != 1
	})
}
