package usage

import (
	"errors"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// A Reading is one live process in a sample.
type Reading struct {
	proclist.ID
	Parent int
	// CPU includes the children that it has waited for.
	CPU time.Duration
	// Memory is its share of Resident, where the system tells how pages are shared.
	Memory, Resident uint64
	Running          bool
}

// Read measures the processes, which are listed parents first. A child that is waited for
// meanwhile is so left out for once, rather than counted twice.
func Read(processes []proclist.Process) []Reading {
	readings := make([]Reading, 0, len(processes))
	for _, p := range processes {
		usage, err := p.Usage()
		if errors.Is(err, proclist.ErrGone) {
			continue
		}
		share := usage.Memory
		if len(processes) > 1 {
			share = ownShare(p.PID, usage.Memory)
		}
		readings = append(readings, Reading{
			ID: p.ID, Parent: p.Parent, CPU: usage.CPU + usage.ChildrenCPU,
			Memory: share, Resident: usage.Memory, Running: p.State == proclist.Running,
		})
	}
	return readings
}
