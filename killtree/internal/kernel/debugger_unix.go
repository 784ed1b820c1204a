//go:build unix

package kernel

import (
	"errors"
	"syscall"
	"time"
)

// waitThroughDebugger calls wait, for a child that exists says is still there. On macOS a
// debugger that attaches becomes the child's parent, so that wait gives ECHILD. The kernel
// hands the child back when the debugger detaches, or has seen it exit.
func waitThroughDebugger(wait func() (syscall.WaitStatus, error), exists func() bool) (syscall.WaitStatus, error) {
	for {
		if status, err := wait(); !errors.Is(err, syscall.ECHILD) || !exists() {
			return status, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
