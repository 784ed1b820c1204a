//go:build linux || (freebsd && !386 && !arm)

package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// A keeper knows everything that the worker's trials have started, and ends
// what is left of it. On Linux and FreeBSD it makes the worker a subreaper, from
// which nothing can be orphaned away.
type keeper struct{}

func newKeeper() (*keeper, error) {
	if err := kernel.BecomeSubreaper(); err != nil {
		return nil, fmt.Errorf("becoming a subreaper: %w", err)
	}
	return &keeper{}, nil
}

// tag gives a command one more copy of the pipe, to outlast a redirection.
func (*keeper) tag(cmd *exec.Cmd, pipe *os.File) { cmd.ExtraFiles = []*os.File{pipe} }

// count returns the number of the worker's living descendants.
func (*keeper) count() int { return livingDescendants(os.Getpid()) }

// sweep kills and reaps until the worker has no child. It signals only children
// that it has not reaped, whose pids are therefore theirs.
func (*keeper) sweep() {
	for began := time.Now(); time.Since(began) < sweepLimit; {
		switch pid, _, err := kernel.Reap(-1); {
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
