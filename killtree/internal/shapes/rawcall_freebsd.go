package shapes

import "golang.org/x/sys/unix"

const (
	sysSigprocmask  = unix.SYS_SIGPROCMASK
	sysSigaction    = unix.SYS_SIGACTION
	sysSigtimedwait = unix.SYS_SIGTIMEDWAIT
	sysPpoll        = unix.SYS_PPOLL
	sysTimerCreate  = unix.SYS_KTIMER_CREATE
	sysTimerSettime = unix.SYS_KTIMER_SETTIME

	clockMonotonic = unix.CLOCK_MONOTONIC

	sleepsWholeTicks = false
)

//go:nosplit
//go:norace
func fork(kind forkKind) int {
	const (
		copyDescriptors = 1 << 2 // RFFDG
		newProcess      = 1 << 4 // RFPROC
		giveToReaper    = 1 << 6 // RFNOWAIT
	)
	call, flags := uintptr(unix.SYS_FORK), uintptr(0)
	switch kind {
	case blockingFork:
		call = unix.SYS_VFORK
	case siblingFork:
		call, flags = unix.SYS_RFORK, copyDescriptors|newProcess|giveToReaper
	}
	// The child of vfork runs on its parent's stack until rfork(0) gives it a copy.
	// Both calls must come from this one place, so that the second leaves on that
	// stack the same return addresses that the parent needs when it wakes.
	for {
		if result := raw(call, flags, 0, 0, 0); result != 0 || call != unix.SYS_VFORK {
			return result
		}
		call = unix.SYS_RFORK
	}
}

//go:nosplit
//go:norace
func becomeSubreaper() int {
	const byPID, acquire = 0, 2 // P_PID, PROC_REAP_ACQUIRE
	return raw(unix.SYS_PROCCTL, byPID, uintptr(getpid()), acquire, 0)
}
