package resource

import (
	"fmt"
	"runtime"

	"github.com/atfrun/atfrun/internal/threads"
	"github.com/atfrun/atfrun/proclist"
)

// processesPerCase is how many processes [Monitor.Fit] expects a case to need.
const processesPerCase = 3

// Fit returns how many of the jobs the limit on processes has room for, which is at least
// one. If that is not all of them, it also says why.
func (m *Monitor) Fit(jobs int) (fitting int, why string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &m.levels[Processes]
	if l.free == nil {
		return jobs, ""
	}
	fitting = int(min(int64(jobs), max(1, l.room/(processesPerSlot+processesPerCase))))
	if l.overhead = int64(fitting) * processesPerSlot; fitting < jobs {
		why = fmt.Sprintf("running %d at a time and not %d, since there is room for only %d more processes (%s)", fitting, jobs, l.room, l.limit)
	}
	return fitting, why
}

// Count returns how much of a limit on [Processes] the processes use.
func Count(processes ...proclist.Process) (total int64) {
	for _, p := range processes {
		if total++; threadsAreProcesses {
			total += int64(max(0, p.Threads-1))
		}
	}
	return total
}

// reserveThreads starts now the threads that this process may need when a case has used up
// the processes. It takes no more than a quarter of those that are left.
func reserveThreads(processes gauge, jobs int) {
	if !threadsAreProcesses {
		return
	}
	// No job blocks in a system call. Each has two goroutines that make short ones, and only
	// those that the kernel interrupts there need a thread of their own. A survey needs one.
	systemCalls := 1 + min(2*jobs, 24)
	processors := runtime.GOMAXPROCS(0)
	total := threads.Needed(processors, systemCalls)
	if processes.free != nil {
		if free, known := processes.free(); known && free/4 < int64(total) {
			total = int(free / 4)
			// The garbage collector would want a thread for each processor.
			runtime.GOMAXPROCS(min(processors, max(2, total/4)))
		}
	}
	threads.Reserve(total)
}
