package supervisor

import (
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// inheritOrphansOf reaps a dead supervisor, since a reaper keeps its orphans even
// as a zombie. While r.mu is held, no other supervisor can be given its pid.
func (*childRegistry) inheritOrphansOf(c *Client) {
	if c.StandIn {
		_, _ = c.process.Process.Wait() // the exec.Cmd is the owner's to wait for, and will find no status
	} else {
		_ = c.process.Wait() // its status is known
	}
}

// orphansFrom returns the tree of a reaped supervisor, which the kernel hands over
// under that supervisor's pid.
func (r *childRegistry) orphansFrom(supervisor int) []proclist.Process {
	const maxRounds = 8 // a tree can make zombies without end
	for round := 1; ; round++ {
		orphans, reaped := r.orphansAmong(kernel.Subtree(supervisor)), false
		// A zombie among them may be a reaper, whose own orphans come once it is reaped.
		for _, orphan := range orphans {
			if orphan.State == proclist.Zombie {
				pid, _, _ := kernel.Reap(orphan.PID, nil) // it may be another's child
				reaped = reaped || pid > 0
			}
		}
		if !reaped || round == maxRounds {
			return orphans
		}
	}
}

func (*childRegistry) allOrphansAreFromSupervisors() bool { return true }

// killUnlisted has nothing to do: FreeBSD's kernel kills a whole subtree in one call.
func killUnlisted(func() []proclist.Process) bool { return false }
