package killtree

import (
	"sync"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/usage"
	"github.com/atfrun/atfrun/proclist"
)

// Limits bound a whole tree. A zero field is no limit.
type Limits struct {
	// Memory is in bytes.
	Memory uint64
	// Processes is how many may be alive at once. Threads do not count.
	Processes int
}

// Usage is what a tree has consumed, daemons included.
//
// Under [Reaper] and [Job] the kernel tells of every process that has ended. Under
// the other strategies it tells of the command and of the children that it waited
// for, and a daemon counts only as far as calls of [Tree.Usage] have seen it.
type Usage struct {
	// CPU is user and system time.
	CPU time.Duration
	// PeakMemory is the most bytes that a call of [Tree.Usage] has seen resident at
	// once, or the peak of the largest single process if that is more and the kernel
	// tells it, which NetBSD does not.
	PeakMemory uint64
	// Running says that some process was using a processor, or waiting for one.
	Running bool
	// OverMemory and OverProcesses say that the tree has passed one of its [Limits],
	// or that the kernel has kept it from doing so, since they were last set.
	OverMemory, OverProcesses bool
}

// Usage measures the tree, at a cost that grows with its processes and its memory.
// It can block for as long as a process is stuck in the kernel, but holds up no
// other method. [Report.Usage] has the final figures.
func (t *Tree) Usage() (Usage, error) { return t.meter.measure(t.controller) }

// SetLimits gives the tree limits, and returns the strategy through which the kernel
// enforces them: [Cgroup], [Job], or 0 for none. The kernel then refuses memory or a
// new process, or kills one. In every case it is for the caller to ask [Tree.Usage]
// regularly, and to end a tree that is over a limit.
//
// A cgroup counts threads as processes, so it is given 1,024 more than the limit.
// It needs the memory and pids controllers. To get them in a cgroup that systemd has
// delegated, the caller and its children are moved to a cgroup below that one.
func (t *Tree) SetLimits(limits Limits) Strategy {
	return t.meter.setLimits(t.controller, t.strategy, limits)
}

// Usage is as [Tree.Usage].
func (s *Supervisor) Usage() (Usage, error) { return s.meter.measure(s.controller()) }

// SetLimits is as [Tree.SetLimits]. The limits stay for later trees.
func (s *Supervisor) SetLimits(limits Limits) Strategy {
	return s.meter.setLimits(s.controller(), s.strategy, limits)
}

// A meter keeps the ledger of one tree after another.
type meter struct {
	// mu is never held while a process is read, which can block.
	mu     sync.Mutex
	ledger *usage.Ledger
	limits kernel.Limits
	// adoptsOrphans says that the kernel tells of every process that ends.
	adoptsOrphans bool
}

// current returns the ledger of the present tree. The caller holds mu.
func (m *meter) current() *usage.Ledger {
	if m.ledger == nil {
		m.ledger = &usage.Ledger{AllAreReaped: m.adoptsOrphans}
	}
	return m.ledger
}

func (m *meter) addRoot(root *scope.Root) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current().AddRoot(root.PID)
}

func (m *meter) setLimits(controller scope.Controller, strategy Strategy, limits Limits) Strategy {
	enforced := controller.SetLimits(kernel.Limits(limits))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limits = kernel.Limits(limits)
	m.current().AddAccount(controller.TakeAccount())
	m.ledger.ForgetExcess()
	if !enforced {
		return 0
	}
	return strategy & (Cgroup | Job)
}

// restoreLimits gives the limits to a controller that replaces a dead one.
func (m *meter) restoreLimits(controller scope.Controller) {
	m.mu.Lock()
	limits := m.limits
	m.mu.Unlock()
	if limits != (kernel.Limits{}) {
		controller.SetLimits(limits)
	}
}

func (m *meter) measure(controller scope.Controller) (Usage, error) {
	m.mu.Lock()
	ledger := m.current()
	m.mu.Unlock()

	members, err := controller.Members(scope.WholeTree)
	// The account is taken before the processes are read, so that one that ends in
	// between is not counted twice.
	m.mu.Lock()
	m.current().AddAccount(controller.TakeAccount())
	sequence := ledger.BeginSample()
	m.mu.Unlock()
	sample := usage.Read(members)

	// If the tree has been killed meanwhile, this ledger is no longer in use.
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		ledger.AddSample(sequence, sample)
	}
	return Usage(ledger.Totals(m.limits)), err
}

// finish returns the final figures of a tree that has been killed, and begins afresh.
func (m *meter) finish(controller scope.Controller, killed []proclist.Process) Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	ledger := m.current()
	m.ledger = nil
	ledger.AddAccount(controller.TakeAccount())
	ledger.Close(killed)
	return Usage(ledger.Totals(m.limits))
}
