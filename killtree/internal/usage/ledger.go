// Package usage adds up what a tree has consumed, from what the kernel tells of
// the processes that have ended and from samples of those that are alive.
package usage

import (
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// Totals has the fields of killtree.Usage.
type Totals struct {
	CPU                       time.Duration
	PeakMemory                uint64
	Running                   bool
	OverMemory, OverProcesses bool
}

// A Ledger holds the figures of one tree. It reads nothing from the system.
type Ledger struct {
	// AllAreReaped says that the accounts tell of every process that ends, and not
	// only of the roots and the children that they waited for.
	AllAreReaped bool

	account kernel.Account
	roots   []int
	live    []Reading
	// begun and added number the samples, so that a slow one cannot replace a later one.
	begun, added int
	// rootsCPU and orphansCPU are the times last seen of processes that are gone, and
	// that no process of the tree waited for.
	rootsCPU, orphansCPU time.Duration
	peakMemory           uint64
	// mostMemory and mostProcesses are the highest samples since ForgetExcess.
	mostMemory    uint64
	mostProcesses int
}

// AddRoot notes a command that was started in the tree.
func (l *Ledger) AddRoot(pid int) { l.roots = append(l.roots, pid) }

// AddAccount notes what the kernel has told.
func (l *Ledger) AddAccount(account kernel.Account) { l.account.Add(account) }

// BeginSample returns the number to give to AddSample.
func (l *Ledger) BeginSample() int {
	l.begun++
	return l.begun
}

// AddSample notes the processes that are alive, parents first.
func (l *Ledger) AddSample(sequence int, live []Reading) {
	if sequence < l.added {
		return
	}
	alive := make(map[proclist.ID]bool, len(live))
	for _, p := range live {
		alive[p.ID] = true
	}
	memory := memoryOf(live, l.live)
	l.settle(alive, nil)
	l.added, l.live = sequence, live
	l.peakMemory, l.mostMemory, l.mostProcesses = max(l.peakMemory, memory), max(l.mostMemory, memory), max(l.mostProcesses, len(live))
}

// memoryOf adds up a sample. It leaves out a child that is new since the previous one and
// about as large as its parent. Between vfork and exec a child runs in its parent's memory,
// and the system gives all of that to both. Any other such child counts from the next sample.
func memoryOf(sample, previous []Reading) (memory uint64) {
	seen := make(map[proclist.ID]bool, len(previous))
	for _, p := range previous {
		seen[p.ID] = true
	}
	resident := make(map[int]uint64, len(sample))
	for _, p := range sample {
		resident[p.PID] = p.Resident
		parent := resident[p.Parent]
		if isAsLarge := max(p.Resident, parent)-min(p.Resident, parent) < parent/8; seen[p.ID] || !isAsLarge {
			memory += p.Memory
		}
	}
	return memory
}

// Close notes that the tree is gone, and which of its processes had to be killed.
func (l *Ledger) Close(killed []proclist.Process) {
	notWaitedFor := make(map[int]bool, len(killed))
	for _, p := range killed {
		notWaitedFor[p.PID] = true
	}
	l.settle(nil, notWaitedFor)
	l.live, l.added = nil, l.begun+1
}

// settle keeps the time of the processes that have gone since the last sample, unless
// it has passed to a parent that will be counted: a live one, or a root.
func (l *Ledger) settle(alive map[proclist.ID]bool, notWaitedFor map[int]bool) {
	keepsChildren := make(map[int]bool, len(l.live))
	for _, p := range l.live {
		switch {
		case alive[p.ID]:
			keepsChildren[p.PID] = true
		case slices.Contains(l.roots, p.PID):
			keepsChildren[p.PID] = true
			l.rootsCPU += p.CPU
		case keepsChildren[p.Parent] && !notWaitedFor[p.PID]:
			keepsChildren[p.PID] = true
		default:
			l.orphansCPU += p.CPU
		}
	}
}

// ForgetExcess makes what has happened so far count against no limit.
func (l *Ledger) ForgetExcess() {
	l.mostMemory, l.mostProcesses, l.added = 0, 0, l.begun+1
	l.account.ProvenMemory, l.account.OutOfMemory, l.account.OutOfProcesses = 0, false, false
}

// Totals returns the figures so far.
func (l *Ledger) Totals(limits kernel.Limits) Totals {
	totals := Totals{
		CPU:           l.account.ReapedCPU,
		PeakMemory:    max(l.peakMemory, l.account.PeakMemory),
		OverMemory:    l.account.OutOfMemory || limits.Memory > 0 && max(l.mostMemory, l.account.ProvenMemory) > limits.Memory,
		OverProcesses: l.account.OutOfProcesses || limits.Processes > 0 && l.mostProcesses > limits.Processes,
	}
	if !l.AllAreReaped {
		// The kernel tells of a root only once the whole tree is gone, and only to a supervisor.
		totals.CPU = max(totals.CPU, l.rootsCPU) + l.orphansCPU
	}
	for _, p := range l.live {
		totals.CPU += p.CPU
		totals.Running = totals.Running || p.Running
	}
	totals.CPU = max(totals.CPU, l.account.ContainerCPU)
	return totals
}
