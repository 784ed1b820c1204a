//go:build linux || freebsd

package supervisor

import (
	"os"
	"os/signal"
	"runtime"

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
	earlier, err := kernel.OwnChildren()
	family.adopting, family.shared = true, err != nil || len(earlier) > 0
	family.supervisors = map[proclist.ID]bool{}
	go family.reapOrphans()
}

func (h *household) reapOrphans() {
	reserveThreads(min(runtime.GOMAXPROCS(0), 16) + spareThreads)
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	for ; ; <-deaths {
		h.mu.Lock()
		for _, orphan := range h.orphansAmong(kernel.OwnChildren()) {
			_, _, _ = kernel.Reap(orphan.PID) // most are still running
		}
		h.mu.Unlock()
	}
}

// orphansAmong describes those of pids that are not supervisors. It ignores the
// error of listing them: what cannot be listed is left alone.
func (h *household) orphansAmong(pids []int, _ error) []proclist.Process {
	var orphans []proclist.Process
	for _, pid := range pids {
		if p, err := proclist.Find(pid); err == nil && !h.supervisors[p.ID] {
			orphans = append(orphans, p)
		}
	}
	return orphans
}
