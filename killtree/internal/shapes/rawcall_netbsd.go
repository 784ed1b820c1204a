package shapes

import "golang.org/x/sys/unix"

const (
	sysSigtimedwait = unix.SYS___SIGTIMEDWAIT
	sysTimerCreate  = unix.SYS_TIMER_CREATE
	sysTimerSettime = unix.SYS_TIMER_SETTIME

	clockMonotonic = 3

	// The shortest sleep is a tick of 10 ms, and a pid that lasts so long is easy
	// to catch. A member that forks without end therefore does not sleep at first.
	sleepsWholeTicks = true
)

//go:nosplit
//go:norace
func becomeSubreaper() int { return -int(unix.ENOSYS) }
