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
	for {
		_, status, err := waitWithoutReaping(unix.P_PID, pid)
		if err != nil || !Trapped(status) {
			return status, err
		}
		takeTrap(pid)
	}
}

// AwaitRoot is [AwaitExit] for a supervisor. It calls trapped with the id of each
// thread that is [Trapped]. A child that leads no session must be the only one.
func AwaitRoot(pid int, trapped func(thread int)) (syscall.WaitStatus, error) {
	// A wait by pid would miss the other threads. The process cannot exit until its
	// tracer has reaped those that are traced.
	idType := unix.P_ALL
	if session, _ := unix.Getsid(pid); session == pid {
		idType = unix.P_PGID
	}
	for {
		switch thread, status, err := waitWithoutReaping(idType, pid); {
		case err != nil:
			return 0, err
		case Trapped(status):
			takeTrap(thread)
			trapped(thread)
		case thread == pid:
			return status, nil
		default:
			_, _, _ = Reap(thread, nil) // it has just been seen to have exited
		}
	}
}

// AwaitAnyExit waits until [Reap] has something to tell, and reports false if
// there are no children.
func AwaitAnyExit() bool {
	_, _, err := waitWithoutReaping(unix.P_ALL, 0)
	return err == nil
}

// takeTrap is needed because a stop under ptrace is reported whatever was asked
// for, until it is taken.
func takeTrap(thread int) {
	var info unix.Siginfo
	_ = unix.Waitid(unix.P_PID, thread, &info, unix.WSTOPPED|unix.WNOHANG|unix.WALL, nil) // it may be gone
}

func waitWithoutReaping(idType, id int) (pid int, status syscall.WaitStatus, err error) {
	var info unix.Siginfo
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Waitid(idType, id, &info, unix.WEXITED|unix.WNOWAIT|unix.WALL, nil)
	}
	// x/sys leaves the union opaque. For a child it holds the pid, the uid and
	// the status, after three ints and padding to the alignment of a pointer.
	child := (*struct {
		_      [3]int32
		_      [0]uintptr
		pid, _ int32
		status int32
	})(unsafe.Pointer(&info))
	return int(child.pid), statusFromSiginfo(info.Code, child.status), err
}

// isChild reports whether the process is the caller's child, alive or not.
func isChild(pid int) bool {
	var info unix.Siginfo
	return unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil
}

// isChildless reports whether the caller has no child, alive or not.
func isChildless() bool {
	var info unix.Siginfo
	return errors.Is(unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil), unix.ECHILD)
}

// Reap collects a child that has exited: that one, or any if pid is -1. It
// returns 0 if none has yet, and ECHILD if there is none to wait for. What the
// child had consumed is added to account, unless that is nil. It also returns, once,
// a thread that is [Trapped].
func Reap(pid int, account *Account) (int, syscall.WaitStatus, error) {
	var (
		status syscall.WaitStatus
		usage  syscall.Rusage
	)
	reaped, err := syscall.Wait4(pid, &status, unix.WNOHANG|unix.WALL, &usage)
	if reaped > 0 && account != nil && !Trapped(status) {
		account.Add(accountOf(&usage))
	}
	return reaped, status, err
}
