package shapes

// The system calls of a bare member on Linux. Package rawcall has the rules.

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysTimerCreate  = unix.SYS_TIMER_CREATE
	sysTimerSettime = unix.SYS_TIMER_SETTIME

	clockMonotonic = unix.CLOCK_MONOTONIC

	sleepsWholeTicks = false
)

// native is the state of a bare member that only Linux needs.
var native struct {
	pageSize        uintptr
	wakeup, signals int // descriptors, or -1
	lifelinePath    [unix.PathMax]byte
	disguise        [16]byte
}

// killEvent is a struct sigevent that asks for SIGKILL.
var killEvent = struct {
	value          uintptr
	signal, notify int32
	_              [64]byte
}{signal: int32(unix.SIGKILL)}

// keepStack lets a fork have the goroutine's stack, which excludeHeapFromForks
// excluded with the heap. The stack cannot move while nosplit code runs.
//
//go:nosplit
//go:norace
func keepStack() {
	var local byte
	here := uintptr(unsafe.Pointer(&local)) &^ (native.pageSize - 1)
	rawcall.Call(unix.SYS_MADVISE, here-native.pageSize, 3*native.pageSize, unix.MADV_DOFORK, 0)
}

//go:nosplit
//go:norace
func becomeSubreaper() int { return rawcall.Call(unix.SYS_PRCTL, unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0) }

//go:nosplit
//go:norace
func disguise() int {
	return rawcall.Call(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&native.disguise)), 0, 0)
}

// watchForSIGTERM lets sleep notice the signal, which the member has blocked.
//
//go:nosplit
//go:norace
func watchForSIGTERM() int {
	if native.signals < 0 {
		var set rawcall.Sigset
		set.Add(unix.SIGTERM)
		native.signals = rawcall.Call(unix.SYS_SIGNALFD4, ^uintptr(0), uintptr(unsafe.Pointer(&set)), rawcall.SigsetSize, unix.O_NONBLOCK)
	}
	return native.signals
}

// requestWakeup has the kernel send SIGCONT when the lifeline is written or ends.
//
//go:nosplit
//go:norace
func requestWakeup() {
	// An open file has one owner to signal, so each member opens the FIFO anew.
	closeFD(&native.wakeup)
	cwd := unix.AT_FDCWD
	native.wakeup = rawcall.Call(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&native.lifelinePath)), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	wakeup := uintptr(native.wakeup)
	rawcall.Call(unix.SYS_FCNTL, wakeup, unix.F_SETOWN, uintptr(getpid()), 0)
	rawcall.Call(unix.SYS_FCNTL, wakeup, unix.F_SETSIG, uintptr(unix.SIGCONT), 0)
	rawcall.Call(unix.SYS_FCNTL, wakeup, unix.F_SETFL, unix.O_NONBLOCK|unix.O_ASYNC, 0)
}

// siginfo receives a signal from the signalfd. Its contents are not used.
var siginfo unix.SignalfdSiginfo

// sleep waits for the lifeline or SIGTERM, for no longer than limit.
//
//go:nosplit
//go:norace
func sleep(limit *unix.Timespec) waitResult {
	fds := [2]unix.PollFd{{Fd: int32(bare.lifeline), Events: unix.POLLIN}, {Fd: int32(native.signals), Events: unix.POLLIN}}
	rawcall.Poll(&fds[0], len(fds), limit)
	switch {
	case fds[0].Revents&unix.POLLHUP != 0:
		return witnessDied
	case fds[0].Revents != 0:
		return mustExit
	case fds[1].Revents != 0:
		rawcall.Call(unix.SYS_READ, uintptr(native.signals), uintptr(unsafe.Pointer(&siginfo)), unsafe.Sizeof(siginfo), 0)
		return gotSIGTERM
	}
	return slept
}

var cancelDelay = unix.Timespec{Nsec: 200_000_000}

// cancelWakeup undoes requestWakeup, and gives the other members time to do so too.
// Once the lifeline has no writer, each exit signals every member that has not.
//
//go:nosplit
//go:norace
func cancelWakeup() {
	rawcall.Call(unix.SYS_FCNTL, uintptr(native.wakeup), unix.F_SETFL, unix.O_NONBLOCK, 0)
	rawcall.Call(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&cancelDelay)), 0, 0, 0)
}
