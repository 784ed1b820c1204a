//go:build netbsd || freebsd

package shapes

// The system calls of a bare member that NetBSD and FreeBSD share. See bare.go
// for the rules.

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	sysExit       = unix.SYS_EXIT
	sigSetmask    = 3 // SIG_SETMASK
	sigactionTail = 0 // on NetBSD the trampoline, which only a handler needs
)

// native is what a bare member knows on these kernels alone.
var native struct {
	roster     int // a descriptor
	rosterLock unix.Flock_t
	terminate  sigset // empty unless the member watches for SIGTERM
}

// killEvent is a struct sigevent that asks for SIGKILL.
var killEvent = struct {
	notify, signal int32
	_              [9]uint64
}{notify: 1 /* SIGEV_SIGNAL */, signal: int32(unix.SIGKILL)}

// No memory is withheld from a fork here, and there is no bell.

//go:nosplit
//go:norace
func keepStack() {}

//go:nosplit
//go:norace
func silenceBell() {}

//go:nosplit
//go:norace
func disguise() int { return -int(unix.ENOSYS) }

// watchForSIGTERM lets sleep notice the signal, which the member has blocked.
//
//go:nosplit
//go:norace
func watchForSIGTERM() int {
	native.terminate[0] = bit(unix.SIGTERM)
	return 0
}

// askToBeWoken joins the roster, since these kernels cannot be asked for SIGCONT.
//
//go:nosplit
//go:norace
func askToBeWoken() {
	native.rosterLock.Start = int64(getpid())
	raw(unix.SYS_FCNTL, uintptr(native.roster), unix.F_SETLK, uintptr(unsafe.Pointer(&native.rosterLock)), 0)
}

// sleep waits for news, for no longer than limit. It treats the lifeline as
// [tie.waitForCut] does.
//
//go:nosplit
//go:norace
func sleep(limit *unix.Timespec) wakening {
	limit.Sec = min(limit.Sec, rereadSeconds)
	if native.terminate[0] != 0 {
		// No call waits for both a signal and a descriptor, so the two take turns.
		limit.Sec, limit.Nsec = 0, calmNanos
		if raw(sysSigtimedwait, uintptr(unsafe.Pointer(&native.terminate)), 0, uintptr(unsafe.Pointer(limit)), 0) > 0 {
			return signalled
		}
		limit.Nsec = 0
	}
	fd := unix.PollFd{Fd: int32(bare.lifeline), Events: unix.POLLIN}
	raw(sysPpoll, uintptr(unsafe.Pointer(&fd)), 1, uintptr(unsafe.Pointer(limit)), 0)
	var b byte
	if fd.Revents != 0 || raw(unix.SYS_READ, uintptr(bare.lifeline), uintptr(unsafe.Pointer(&b)), 1, 0) >= 0 {
		return timeIsUp
	}
	return paused
}
