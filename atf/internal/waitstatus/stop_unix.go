//go:build unix

package waitstatus

import (
	"errors"
	"runtime"
	"syscall"
)

// KillIfStopped returns nil if a wait's status says that the child has ended.
//
// A wait also returns for a child that asked its parent to trace it and then stopped. Nothing
// would ever resume that child, so KillIfStopped kills and reaps it, and returns an error
// that says why. The child has not been reaped yet, so its pid cannot have been reused.
func KillIfStopped(pid int, status syscall.WaitStatus) error {
	if ended(status) {
		return nil
	}
	err := syscall.Kill(pid, syscall.SIGKILL)
	if runtime.GOOS == "freebsd" {
		// On FreeBSD even SIGKILL waits until the tracer resumes the child.
		const ptKill = 8
		if _, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, ptKill, uintptr(pid), 0, 0, 0, 0); errno != 0 {
			err = errno
		}
	}
	for errors.Is(err, syscall.EINTR) || err == nil && !ended(status) {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	return errors.New("the command asked to be traced (PT_TRACE_ME) and stopped, so it was killed; run it under a debugger")
}

// ended avoids status.Stopped, which on the BSDs is false for SIGSTOP.
func ended(status syscall.WaitStatus) bool { return status.Exited() || status.Signaled() }
