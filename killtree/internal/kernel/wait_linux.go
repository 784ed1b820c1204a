package kernel

import (
	"errors"
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// AwaitExit waits for a child of the caller to exit, and leaves it unreaped so
// that its pid, group and session cannot pass to a stranger.
func AwaitExit(pid int) (syscall.WaitStatus, error) {
	info, err := peek(unix.P_PID, pid)
	if err != nil {
		return 0, err
	}
	// x/sys leaves the union opaque. For a child it holds the pid, the uid and
	// the status, after three ints and padding to the alignment of a pointer.
	child := (*struct {
		_      [3]int32
		_      [0]uintptr
		_, _   int32
		status int32
	})(unsafe.Pointer(info))
	return statusFromSiginfo(info.Code, child.status), nil
}

// AwaitAnyExit waits until some child of the caller can be reaped, and reports
// false if there are no children.
func AwaitAnyExit() bool {
	_, err := peek(unix.P_ALL, 0)
	return err == nil
}

func peek(idType, id int) (*unix.Siginfo, error) {
	var info unix.Siginfo
	for {
		err := unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
		if !errors.Is(err, unix.EINTR) {
			return &info, err
		}
	}
}

// isChild reports whether the process is the caller's child, alive or not.
func isChild(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil
}

// Reap collects a child that has exited: that one, or any if pid is -1. It
// returns 0 if none has yet, and ECHILD if there is none to wait for.
func Reap(pid int) (int, syscall.WaitStatus, error) {
	var status syscall.WaitStatus
	reaped, err := syscall.Wait4(pid, &status, unix.WNOHANG|unix.WALL, nil)
	return reaped, status, err
}

// BecomeSubreaper makes the caller the parent of its orphaned descendants.
func BecomeSubreaper() error {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// CheckSubreaper returns why [BecomeSubreaper] would fail, and changes nothing.
func CheckSubreaper() error {
	var is int32
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&is)), 0); errno != 0 {
		return fmt.Errorf("this kernel has no subreapers: %w", errno)
	}
	return nil
}
