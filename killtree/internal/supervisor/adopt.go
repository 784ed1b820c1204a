//go:build linux || freebsd

package supervisor

import (
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/threads"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// AdoptOrphans makes this process a subreaper, so that it inherits the tree of a
// supervisor that dies, and reaps the orphans that it adopts. It does nothing if
// the program cannot have supervisors.
func AdoptOrphans() {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if registry.adopting || Check() != nil || kernel.Subreaper.Disabled() || kernel.BecomeSubreaper() != nil {
		return
	}
	earlier, err := kernel.OwnChildren()
	registry.adopting, registry.hadChildren = true, err != nil || len(earlier) > 0
	registry.supervisors = map[proclist.ID]bool{}
	// Otherwise the first orphan can come only from a tree.
	if registry.hadChildren || os.Getpid() == 1 {
		registry.startReaping(true)
	}
}

// prepareForOrphans must come before a command starts, since its tree may use up the
// processes at once.
func (r *childRegistry) prepareForOrphans() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.adopting && r.deaths == nil {
		r.startReaping(false)
	}
}

// startReaping is called with mu held.
func (r *childRegistry) startReaping(mayHaveZombies bool) {
	r.deaths = make(chan os.Signal, 1)
	if mayHaveZombies {
		r.deaths <- unix.SIGCHLD
	}
	signal.Notify(r.deaths, unix.SIGCHLD)
	threads.Reserve(threads.Needed(min(runtime.GOMAXPROCS(0), 16), 4))
	go r.reapOrphans()
}

func (r *childRegistry) reapOrphans() {
	for range r.deaths {
		r.mu.Lock()
		for _, orphan := range r.orphansAmong(kernel.OwnChildren()) {
			_, _, _ = kernel.Reap(orphan.PID, nil) // most are still running
		}
		r.mu.Unlock()
	}
}

// orphansAmong looks up the pids that are not supervisors. It ignores the error
// from listing them, since a process that cannot be listed is left alone.
func (r *childRegistry) orphansAmong(pids []int, _ error) []proclist.Process {
	var orphans []proclist.Process
	for _, pid := range pids {
		if p, err := kernel.FindChild(pid); err == nil && !r.isSupervisor(p) {
			orphans = append(orphans, p)
		}
	}
	return orphans
}

// isSupervisor allows for one that has lost its start time by being hidden, as a
// stand-in is while it dies of its command's signal.
func (r *childRegistry) isSupervisor(p proclist.Process) bool {
	return r.supervisors[p.ID] || p.Hidden && slices.ContainsFunc(slices.Collect(maps.Keys(r.supervisors)), func(id proclist.ID) bool {
		return id.PID == p.PID
	})
}
