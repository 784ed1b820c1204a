//go:build freebsd || netbsd

package kernel

import (
	"errors"
	"syscall"
)

// AwaitExit waits for a child of the caller to exit, and leaves it unreaped so
// that its pid, group and session cannot pass to a stranger.
func AwaitExit(pid int) (syscall.WaitStatus, error) {
	for {
		// On these systems wait4 takes WNOWAIT, which spares us wait6 and its
		// differing argument layouts.
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, waitNoReap, nil); !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
}
