//go:build darwin || freebsd || netbsd

package kernel

import (
	"errors"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// These kernels have no descriptor for another's process, so openPidfd always returns nil.
type pidfd struct{}

func openPidfd(int) *pidfd                 { return nil }
func (*pidfd) signal(syscall.Signal) error { return errors.ErrUnsupported }
func (*pidfd) await(time.Time) bool        { return false }
func (*pidfd) close()                      {}

// children does not tell each one's parent, which only a hidden process needs.
func children(parents []proclist.Process, _ map[int]int) ([]int, error) {
	return descendantsByTable(parents)
}

func pause(d time.Duration) { time.Sleep(d) }

// QuickWait is an optimisation for Linux. Here the caller goes straight to its
// ordinary wait.
func QuickWait(int, time.Duration) bool { return false }
