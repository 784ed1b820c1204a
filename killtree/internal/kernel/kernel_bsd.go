//go:build darwin || freebsd || netbsd

package kernel

import (
	"errors"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// These kernels have no descriptor for another's process, so no pin is ever made.
type pin struct{}

func pinProcess(int) *pin                { return nil }
func (*pin) signal(syscall.Signal) error { return errors.ErrUnsupported }
func (*pin) await(time.Time) bool        { return false }
func (*pin) close()                      {}

func children(parents []proclist.Process) ([]int, error) { return descendantsByTable(parents) }

func pause(d time.Duration) { time.Sleep(d) }

// Linger is an economy of Linux. Here the caller goes straight to its ordinary wait.
func Linger(int, time.Duration) bool { return false }
