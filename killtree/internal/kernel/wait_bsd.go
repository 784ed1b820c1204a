//go:build freebsd || netbsd

package kernel

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AwaitExit waits for a child of the caller to exit, and leaves it unreaped so
// that its pid, group and session cannot be reused.
func AwaitExit(pid int) (syscall.WaitStatus, error) {
	_, status, err := waitForExit(pid, waitNoReap, nil)
	return status, err
}

// AwaitRoot is [AwaitExit] for a supervisor. It calls trapped each time that the
// child is [Trapped].
func AwaitRoot(pid int, trapped func(pid int)) (syscall.WaitStatus, error) {
	for {
		_, status, err := waitForExit(pid, waitNoReap|waitTrapped, nil)
		if err != nil || !Trapped(status) {
			return status, err
		}
		takeTrap(pid)
		trapped(pid)
	}
}

// takeTrap keeps a stop under ptrace from being reported again.
func takeTrap(pid int) {
	_, _, _ = unix.Syscall6(sysWait6, waitByPID, uintptr(pid), 0, waitTrapped|unix.WNOHANG, 0, 0)
}

// waitUsage is struct wrusage.
type waitUsage struct{ own, children syscall.Rusage }

// waitForExit waits for that child, or for any if pid is -1. It calls wait6,
// because wait4 also returns for a child that has stopped under ptrace.
//
//nolint:unparam,nolintlint // only FreeBSD's reaper uses the pid
func waitForExit(pid int, options uintptr, usage *waitUsage) (int, syscall.WaitStatus, error) {
	which := uintptr(waitByPID)
	if pid == -1 {
		which, pid = waitForAny, 0
	}
	for {
		var status syscall.WaitStatus
		child, _, errno := unix.Syscall6(sysWait6, which, uintptr(pid), uintptr(unsafe.Pointer(&status)), options|waitExited, uintptr(unsafe.Pointer(usage)), 0)
		if errno == 0 {
			// NetBSD keeps the whole argument of exit. C's WEXITSTATUS takes
			// 8 bits of it, and Go's ExitStatus takes them all.
			return int(child), status & 0xffff, nil
		}
		if !errors.Is(errno, unix.EINTR) {
			return -1, 0, errno
		}
	}
}
