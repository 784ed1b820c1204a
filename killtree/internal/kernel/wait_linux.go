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
	info, err := waitWithoutReaping(unix.P_PID, pid)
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
	_, err := waitWithoutReaping(unix.P_ALL, 0)
	return err == nil
}

// childTrapped is the si_code of a child that has stopped under ptrace.
const childTrapped = 4

func waitWithoutReaping(idType, id int) (*unix.Siginfo, error) {
	var info unix.Siginfo
	for {
		err := unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
		if err == nil && info.Code == childTrapped {
			// A stop under ptrace is reported whatever was asked for, until it is taken.
			_ = unix.Waitid(idType, id, &info, unix.WSTOPPED|unix.WNOHANG|unix.WALL, nil)
		} else if !errors.Is(err, unix.EINTR) {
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
// returns 0 if none has yet, and ECHILD if there is none to wait for. What the
// child had consumed is added to account, unless that is nil.
func Reap(pid int, account *Account) (int, syscall.WaitStatus, error) {
	for {
		var (
			status syscall.WaitStatus
			usage  syscall.Rusage
		)
		// A child that has only stopped under ptrace is reported too.
		if reaped, err := syscall.Wait4(pid, &status, unix.WNOHANG|unix.WALL, &usage); !status.Stopped() {
			if reaped > 0 && account != nil {
				account.Add(accountOf(&usage))
			}
			return reaped, status, err
		}
	}
}
