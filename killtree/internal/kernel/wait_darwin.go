package kernel

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// AwaitExit waits for a child of the caller to exit, and leaves it unreaped so
// that its pid, group and session cannot be reused.
func AwaitExit(pid int) (syscall.WaitStatus, error) {
	child, findErr := proclist.Find(pid)
	return waitThroughDebugger(
		func() (syscall.WaitStatus, error) { return waitID(pid) },
		func() bool { return findErr == nil && Exists(child.ID) })
}

func waitID(pid int) (syscall.WaitStatus, error) {
	const byPID = 1
	for {
		var info struct {
			_, _, code   int32
			_, _, status int32
			_            [10]uint64
		}
		//nolint:staticcheck // libSystem's waitid cannot be called without cgo
		_, _, errno := unix.Syscall6(unix.SYS_WAITID, byPID, uintptr(pid), uintptr(unsafe.Pointer(&info)),
			unix.WEXITED|unix.WNOWAIT, 0, 0)
		switch {
		case errno == unix.EINTR:
		case errno != 0:
			return 0, errno
		case info.code >= childExited && info.code <= childDumped:
			return statusFromSiginfo(info.code, info.status), nil
		default: // some releases also return for a child that has only stopped
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// AwaitRoot is [AwaitExit]. A child that stops under ptrace is left to its deadline.
func AwaitRoot(pid int, _ func(pid int)) (syscall.WaitStatus, error) { return AwaitExit(pid) }
