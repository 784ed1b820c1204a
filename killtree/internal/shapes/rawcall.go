//go:build linux || netbsd || freebsd

package shapes

// The system calls of a bare member that are alike on every kernel. See bare.go
// for the rules.

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// raw returns a call's result, or its error number negated, as Linux does.
// Its callers are nosplit or pass no stack address, so nothing moves meanwhile.
//
//go:nosplit
//go:norace
func raw(call, a, b, c, d uintptr) int {
	result, _, errno := syscall.RawSyscall6(call, a, b, c, d, 0, 0)
	if errno != 0 {
		return -int(errno)
	}
	return int(result)
}

//go:nosplit
//go:norace
func getpid() int { return raw(unix.SYS_GETPID, 0, 0, 0, 0) }

//go:nosplit
//go:norace
func quit(status uintptr) { raw(sysExit, status, 0, 0, 0) }

// A forkKind is one way to make a process. In each, fork returns 0 in the child,
// and in the parent the child's pid or a negated error number.
type forkKind uint8

const (
	plainFork    forkKind = iota
	blockingFork          // the parent sleeps as in vfork, but the child has memory of its own
	siblingFork           // the child's parent is an ancestor of the caller
)

//go:nosplit
//go:norace
func reap(pid int) {
	for raw(unix.SYS_WAIT4, uintptr(pid), 0, 0, 0) == -int(unix.EINTR) {
		continue
	}
}

// kill ignores the numbers that stand for no process, or for many.
//
//go:nosplit
//go:norace
func kill(pid int, sig syscall.Signal) {
	if pid > 1 {
		raw(unix.SYS_KILL, uintptr(pid), uintptr(sig), 0, 0)
	}
}

//go:nosplit
//go:norace
func write(fd int, k kind, value int) {
	m := message{k, int32(value)}
	raw(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&m)), messageSize, 0)
}

//go:nosplit
//go:norace
func closeFD(fd *int) {
	if *fd >= 0 {
		raw(unix.SYS_CLOSE, uintptr(*fd), 0, 0, 0)
		*fd = -1
	}
}

// A sigset has room for Linux's 64 signals at either word size, and for the 128
// of a 64-bit BSD.
type sigset [2]uint

// sigsetSize is an argument that only Linux reads.
const sigsetSize = 8

//go:nosplit
//go:norace
func bit(sig syscall.Signal) uint { return 1 << (uint(sig-1) & 31) }

//go:nosplit
//go:norace
func setMask(set, old *sigset) {
	raw(sysSigprocmask, sigSetmask, uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), sigsetSize)
}

// defaultAction is a struct sigaction of zeros, whatever its layout.
var defaultAction [8]uint64

//go:nosplit
//go:norace
func restoreDefault(sig syscall.Signal) {
	raw(sysSigaction, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, sigactionTail)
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
	if raw(sysTimerCreate, clockMonotonic, uintptr(unsafe.Pointer(&killEvent)), uintptr(unsafe.Pointer(&timer)), 0) == 0 {
		raw(sysTimerSettime, uintptr(timer), absolute, uintptr(unsafe.Pointer(&bare.expiry)), 0)
	}
	if bare.lifeline >= 0 {
		requestWakeup()
	}
}

//go:nosplit
//go:norace
func readClock(now *unix.Timespec) {
	raw(unix.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(now)), 0, 0)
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
