package shapes

// The system calls of a bare member. See bare_linux.go for the rules.

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// raw returns a call's result, or its error number negated, as the kernel does.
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
func quit(status uintptr) { raw(unix.SYS_EXIT_GROUP, status, 0, 0, 0) }

// clone returns 0 in the child, and in the parent its pid or a negated error number.
//
//go:nosplit
//go:norace
func clone(flags uintptr) int { return raw(unix.SYS_CLONE, flags|uintptr(unix.SIGCHLD), 0, 0, 0) }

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

// A sigset has room for the kernel's 64 signals at either word size.
type sigset [2]uint

const sigsetSize = 8

//go:nosplit
//go:norace
func bit(sig syscall.Signal) uint { return 1 << (uint(sig-1) & 31) }

//go:nosplit
//go:norace
func setMask(set, old *sigset) {
	raw(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), sigsetSize)
}

// defaultAction is a struct sigaction of zeros, whatever its layout.
var defaultAction [8]uint64

//go:nosplit
//go:norace
func restoreDefault(sig syscall.Signal) {
	raw(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, sigsetSize)
}

//go:nosplit
//go:norace
func signalfd(sig syscall.Signal) int {
	set := sigset{bit(sig)}
	return raw(unix.SYS_SIGNALFD4, ^uintptr(0), uintptr(unsafe.Pointer(&set)), sigsetSize, unix.O_NONBLOCK)
}

// killEvent is a struct sigevent that asks for SIGKILL.
var killEvent = struct {
	value          uintptr
	signal, notify int32
	_              [64]byte
}{signal: int32(unix.SIGKILL)}

// arm asks the kernel for two things that reach even a stopped process: SIGKILL
// soon after the deadline, and SIGCONT when the lifeline is cut. Neither is
// inherited. A member that is refused them still ends if it is not stopped.
//
//go:nosplit
//go:norace
func arm() {
	var timer int32
	if raw(unix.SYS_TIMER_CREATE, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&killEvent)), uintptr(unsafe.Pointer(&timer)), 0) == 0 {
		raw(unix.SYS_TIMER_SETTIME, uintptr(timer), unix.TIMER_ABSTIME, uintptr(unsafe.Pointer(&bare.expiry)), 0)
	}
	if bare.lifeline < 0 {
		return
	}
	// An open file has one owner to signal, so each member opens the FIFO anew.
	closeFD(&bare.bell)
	cwd := unix.AT_FDCWD
	bare.bell = raw(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&bare.lifelinePath)), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	bell := uintptr(bare.bell)
	raw(unix.SYS_FCNTL, bell, unix.F_SETOWN, uintptr(getpid()), 0)
	raw(unix.SYS_FCNTL, bell, unix.F_SETSIG, uintptr(unix.SIGCONT), 0)
	raw(unix.SYS_FCNTL, bell, unix.F_SETFL, unix.O_NONBLOCK|unix.O_ASYNC, 0)
}

// A wakening is why wait returned.
type wakening uint8

const (
	paused    wakening = iota // or interrupted
	signalled                 // by SIGTERM, if the member asked to know
	timeIsUp                  // the lifeline is cut or the deadline has passed
	abandoned                 // the witness has died
)

// siginfo is where a signal is read to, only to be rid of it.
var siginfo unix.SignalfdSiginfo

// wait sleeps for a moment if the member is restless, else until there is news.
//
//go:nosplit
//go:norace
func wait(restless bool) wakening {
	var now, limit unix.Timespec
	raw(unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC, uintptr(unsafe.Pointer(&now)), 0, 0)
	switch seconds := int64(now.Sec); { //nolint:unconvert // 32 bits on some machines
	case seconds >= bare.deadline:
		return timeIsUp
	case !restless:
		limit.Sec = bare.expiry.Value.Sec - expiryMargin - now.Sec
	case seconds < bare.calmFrom:
		limit.Nsec = frenzyNanos
	default:
		limit.Nsec = calmNanos
	}
	fds := [2]unix.PollFd{{Fd: int32(bare.lifeline), Events: unix.POLLIN}, {Fd: int32(bare.signals), Events: unix.POLLIN}}
	raw(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&fds)), uintptr(len(fds)), uintptr(unsafe.Pointer(&limit)), 0)
	switch {
	case fds[0].Revents&unix.POLLHUP != 0:
		return abandoned
	case fds[0].Revents != 0:
		return timeIsUp
	case fds[1].Revents != 0:
		raw(unix.SYS_READ, uintptr(bare.signals), uintptr(unsafe.Pointer(&siginfo)), unsafe.Sizeof(siginfo), 0)
		return signalled
	}
	return paused
}

var lingering = unix.Timespec{Nsec: 200_000_000}

// linger silences this member's bell, and gives the others time to silence
// theirs: once the lifeline has no writer, every exit rings all that are left.
//
//go:nosplit
//go:norace
func linger() {
	raw(unix.SYS_FCNTL, uintptr(bare.bell), unix.F_SETFL, unix.O_NONBLOCK, 0)
	raw(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&lingering)), 0, 0, 0)
}
