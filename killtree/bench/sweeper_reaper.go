//go:build linux || (freebsd && !386 && !arm)

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// A sweeper counts the processes that the trials have started, and kills those that
// are left. On Linux and FreeBSD it makes the worker a subreaper, so that even
// orphans remain the worker's descendants.
type sweeper struct{}

func newSweeper() (*sweeper, error) {
	if err := kernel.BecomeSubreaper(); err != nil {
		return nil, fmt.Errorf("becoming a subreaper: %w", err)
	}
	return &sweeper{}, nil
}

func (*sweeper) mark(*exec.Cmd) {}

// count returns the number of the worker's living descendants.
func (*sweeper) count() int { return livingDescendants(os.Getpid()) }

// resumeStopped continues the worker's stopped descendants.
func (*sweeper) resumeStopped() {
	table, err := proclist.Snapshot()
	if err != nil {
		return // the next call tries again
	}
	worker, _ := table.Find(os.Getpid())
	for _, p := range table.Descendants(worker) {
		if p.State == proclist.Stopped {
			_ = kernel.Signal(p.ID, syscall.SIGCONT) // it may have gone
		}
	}
}

// reapOrphans does what init would, for every child but the given ones.
func (*sweeper) reapOrphans(except ...int) {
	children, _ := kernel.OwnChildren() // the next call tries again
	for _, child := range children {
		if !slices.Contains(except, child) {
			_, _, _ = kernel.Reap(child, nil) // it may be alive
		}
	}
}

// sweep kills and reaps until the worker has no child. It signals only unreaped
// children, whose pids cannot have been reused.
func (*sweeper) sweep() {
	for began := time.Now(); time.Since(began) < sweepLimit; {
		switch pid, _, err := kernel.Reap(-1, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid > 0:
			continue
		}
		children, _ := kernel.OwnChildren() // the next pass tries again
		for _, child := range children {
			if child > 1 {
				_ = syscall.Kill(child, syscall.SIGKILL)
			}
		}
		time.Sleep(100 * time.Microsecond)
	}
}
