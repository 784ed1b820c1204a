package supervisor

import (
	"os"
	"os/signal"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// AdoptOrphans makes this process a subreaper behind its supervisors, and reaps
// what it adopts. It does nothing where there can be no supervisors.
func AdoptOrphans() {
	family.mu.Lock()
	defer family.mu.Unlock()
	if family.adopting || Check() != nil || kernel.Subreaper.Disabled() || kernel.BecomeSubreaper() != nil {
		return
	}
	elders, err := kernel.OwnChildren()
	family.adopting, family.shared = true, err != nil || len(elders) > 0
	family.supervisors = map[proclist.ID]bool{}
	go family.reapOrphans()
}

func (h *household) reapOrphans() {
	reserveThreads(min(runtime.GOMAXPROCS(0), 16) + spareThreads)
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	for ; ; <-deaths {
		h.mu.Lock()
		for _, orphan := range h.orphans() {
			_, _, _ = kernel.Reap(orphan.PID) // most are still running
		}
		h.mu.Unlock()
	}
}

func (h *household) orphans() []proclist.Process {
	pids, _ := kernel.OwnChildren() // what cannot be listed is left alone
	var orphans []proclist.Process
	for _, pid := range pids {
		if p, err := proclist.Find(pid); err == nil && !h.supervisors[p.ID] {
			orphans = append(orphans, p)
		}
	}
	return orphans
}

// alone reports whether every orphan must have come from a supervisor. Pid 1
// also gets those of processes that entered its namespace from outside.
func (h *household) alone() bool {
	if h.shared || os.Getpid() != 1 {
		return !h.shared
	}
	table, err := proclist.Snapshot()
	return err == nil && !slices.ContainsFunc(table.All(), func(p proclist.Process) bool {
		return p.Parent == 0 && p.PID != 1
	})
}
