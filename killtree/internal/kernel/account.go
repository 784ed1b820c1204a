package kernel

import "time"

// Limits bound a whole tree. A zero field is no limit.
type Limits struct {
	Memory    uint64
	Processes int
}

// An Account is what the kernel has told of a tree's consumption over some stretch of time.
type Account struct {
	// ReapedCPU is the time of the processes that were reaped, with that of the children
	// that they had waited for. ContainerCPU is that of every process of a job object.
	ReapedCPU, ContainerCPU time.Duration
	// PeakMemory is the most that a reaped process, or a job object, has held.
	PeakMemory uint64
	// ProvenMemory is the same, without a figure that may be its parent's.
	ProvenMemory uint64
	// OutOfMemory and OutOfProcesses say that the tree ran into one of its [Limits].
	OutOfMemory, OutOfProcesses bool
}

// Add extends the account by a later one.
func (a *Account) Add(later Account) {
	a.ReapedCPU += later.ReapedCPU
	a.ContainerCPU += later.ContainerCPU
	a.PeakMemory, a.ProvenMemory = max(a.PeakMemory, later.PeakMemory), max(a.ProvenMemory, later.ProvenMemory)
	a.OutOfMemory, a.OutOfProcesses = a.OutOfMemory || later.OutOfMemory, a.OutOfProcesses || later.OutOfProcesses
}
