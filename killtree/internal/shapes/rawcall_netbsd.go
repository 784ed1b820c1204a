package shapes

import "golang.org/x/sys/unix"

const (
	sysSigprocmask  = 293 // __sigprocmask14
	sysSigaction    = unix.SYS___SIGACTION_SIGTRAMP
	sysSigtimedwait = unix.SYS___SIGTIMEDWAIT
	sysPpoll        = unix.SYS_POLLTS
	sysTimerCreate  = unix.SYS_TIMER_CREATE
	sysTimerSettime = unix.SYS_TIMER_SETTIME

	clockMonotonic = 3

	// The shortest sleep is a tick of 10 ms, and a pid that lasts so long is easy
	// to catch. A member that forks without end therefore does not sleep at first.
	sleepsWholeTicks = true
)

//go:nosplit
//go:norace
func fork(kind forkKind) int {
	switch kind {
	case plainFork:
		return raw(unix.SYS_FORK, 0, 0, 0, 0)
	case blockingFork:
		// Unlike __vfork14, which the C library calls, this one shares no memory.
		return raw(unix.SYS_VFORK, 0, 0, 0, 0)
	}
	return -int(unix.ENOSYS)
}

//go:nosplit
//go:norace
func becomeSubreaper() int { return -int(unix.ENOSYS) }
