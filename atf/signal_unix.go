//go:build unix

package atf

import (
	"os"
	"syscall"
)

const hasSignals = true

// terminatingSignal returns the signal that ended a process, or nil if it exited.
func terminatingSignal(state *os.ProcessState) os.Signal {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return status.Signal()
	}
	return nil
}
