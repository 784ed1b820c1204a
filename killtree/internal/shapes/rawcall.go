//go:build linux || netbsd || freebsd

package shapes

// The system calls of a bare member that are alike on every kernel. Package rawcall
// has the rules.

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

//go:nosplit
//go:norace
func getpid() int { return rawcall.Call(unix.SYS_GETPID, 0, 0, 0, 0) }

//go:nosplit
//go:norace
func reap(pid int) {
	for rawcall.Call(unix.SYS_WAIT4, uintptr(pid), 0, 0, 0) == -int(unix.EINTR) {
		continue
	}
}

// kill ignores the numbers that stand for no process, or for many.
//
//go:nosplit
//go:norace
func kill(pid int, sig syscall.Signal) {
	if pid > 1 {
		rawcall.Call(unix.SYS_KILL, uintptr(pid), uintptr(sig), 0, 0)
	}
}

//go:nosplit
//go:norace
func write(fd int, k kind, value int) {
	m := message{k, int32(value)}
	rawcall.Call(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&m)), messageSize, 0)
}

//go:nosplit
//go:norace
func closeFD(fd *int) {
	if *fd >= 0 {
		rawcall.Call(unix.SYS_CLOSE, uintptr(*fd), 0, 0, 0)
		*fd = -1
	}
}

// ensureExit arranges for a member to end even if it is stopped: the kernel sends
// SIGKILL soon after the deadline, and SIGCONT comes when the lifeline is cut.
// Neither is inherited. If the calls fail, the member still exits unless it is
// stopped.
//
// FreeBSD counts a timer in ticks, which can run out a little early on a busy
// virtual machine. It then sets the timer again only if the process is not stopped.
//
//go:nosplit
//go:norace
func ensureExit() {
	const absolute = 1 // TIMER_ABSTIME
	var timer int32
	if rawcall.Call(sysTimerCreate, clockMonotonic, uintptr(unsafe.Pointer(&killEvent)), uintptr(unsafe.Pointer(&timer)), 0) == 0 {
		rawcall.Call(sysTimerSettime, uintptr(timer), absolute, uintptr(unsafe.Pointer(&bare.expiry)), 0)
	}
	if bare.lifeline >= 0 {
		requestWakeup()
	}
}

//go:nosplit
//go:norace
func readClock(now *unix.Timespec) {
	rawcall.Call(unix.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(now)), 0, 0)
}

// A waitResult is why wait returned.
type waitResult uint8

const (
	slept      waitResult = iota // the sleep ended or was interrupted
	gotSIGTERM                   // only after watchForSIGTERM
	mustExit                     // the lifeline is cut or the deadline has passed
	witnessDied
)

// wait sleeps briefly if the action loops, and otherwise until the member has to act.
//
//go:nosplit
//go:norace
func wait(action action) waitResult {
	var now, limit unix.Timespec
	readClock(&now)
	switch seconds := int64(now.Sec); { //nolint:unconvert // 32 bits on some machines
	case seconds >= bare.deadline:
		return mustExit
	case action != storm && action != hop && action != wake:
		limit.Sec = bare.expiry.value.Sec - expiryMargin - now.Sec
	case seconds >= bare.slowFrom:
		limit.Nsec = slowPauseNanos
	case action == wake || !sleepsWholeTicks:
		limit.Nsec = fastPauseNanos
	}
	return sleep(&limit)
}
