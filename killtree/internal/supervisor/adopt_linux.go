package supervisor

import (
	"os"
	"slices"
	"time"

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

// killUnlisted kills and reaps the orphans, and those that we adopt meanwhile. It
// looks none of them up first, since a process that forks and exits without end can
// outrun that. It reports whether there were any. The caller holds the registry's
// lock, so no supervisor starts, and nothing else reaps a pid that was listed.
func killUnlisted(orphans func() []proclist.Process) (found bool) {
	spared := map[int]bool{}
	children, err := kernel.OwnChildren()
	if err != nil {
		return false // nothing can be told from a supervisor
	}
	for _, pid := range children {
		spared[pid] = true
	}
	for _, orphan := range orphans() {
		delete(spared, orphan.PID)
	}
	kernel.Poll(time.Now().Add(time.Second), func() (done bool) {
		children, _ := kernel.OwnChildren()
		done = true
		for _, pid := range slices.Backward(children) { // the newest is the one that is alive
			if !spared[pid] && kernel.KillByPID(pid) == nil {
				_, _, _ = kernel.Reap(pid, nil) // or in the next round
				found, done = true, false
			}
		}
		return done
	})
	return found
}
