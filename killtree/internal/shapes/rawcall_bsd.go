//go:build netbsd || freebsd

package shapes

// The system calls of a bare member that NetBSD and FreeBSD share. Package rawcall
// has the rules.

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

// native is the state of a bare member that only these kernels need.
var native struct {
	pidLocks  int // a descriptor
	pidLock   unix.Flock_t
	terminate rawcall.Sigset // empty unless the member watches for SIGTERM
}

// killEvent is a struct sigevent that asks for SIGKILL.
var killEvent = struct {
	notify, signal int32
	_              [9]uint64
}{notify: 1 /* SIGEV_SIGNAL */, signal: int32(unix.SIGKILL)}

// Here a fork gets all memory, and the kernel sends no SIGCONT to be cancelled.

//go:nosplit
//go:norace
func keepStack() {}

//go:nosplit
//go:norace
func cancelWakeup() {}

//go:nosplit
//go:norace
func disguise() int { return -int(unix.ENOSYS) }

// watchForSIGTERM lets sleep notice the signal, which the member has blocked.
//
//go:nosplit
//go:norace
func watchForSIGTERM() int {
	native.terminate.Add(unix.SIGTERM)
	return 0
}

// requestWakeup locks the byte at this member's pid in pidLocksFile, so that the
// witness sends it SIGCONT. These kernels cannot be asked to send it.
//
//go:nosplit
//go:norace
func requestWakeup() {
	native.pidLock.Start = int64(getpid())
	rawcall.Call(unix.SYS_FCNTL, uintptr(native.pidLocks), unix.F_SETLK, uintptr(unsafe.Pointer(&native.pidLock)), 0)
}

// sleep waits for the lifeline or SIGTERM, for no longer than limit. It treats the
// lifeline as [memberConn.waitForCut] does.
//
//go:nosplit
//go:norace
func sleep(limit *unix.Timespec) waitResult {
	limit.Sec = min(limit.Sec, rereadSeconds)
	if native.terminate.Has(unix.SIGTERM) {
		// No call waits for both a signal and a descriptor, so the two take turns.
		limit.Sec, limit.Nsec = 0, slowPauseNanos
		if rawcall.Call(sysSigtimedwait, uintptr(unsafe.Pointer(&native.terminate)), 0, uintptr(unsafe.Pointer(limit)), 0) > 0 {
			return gotSIGTERM
		}
		limit.Nsec = 0
	}
	fd := unix.PollFd{Fd: int32(bare.lifeline), Events: unix.POLLIN}
	rawcall.Poll(&fd, 1, limit)
	var b byte
	if fd.Revents != 0 || rawcall.Call(unix.SYS_READ, uintptr(bare.lifeline), uintptr(unsafe.Pointer(&b)), 1, 0) >= 0 {
		return mustExit
	}
	return slept
}
