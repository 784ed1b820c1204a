package shapes

import (
	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysSigtimedwait = unix.SYS_SIGTIMEDWAIT
	sysTimerCreate  = unix.SYS_KTIMER_CREATE
	sysTimerSettime = unix.SYS_KTIMER_SETTIME

	clockMonotonic = unix.CLOCK_MONOTONIC

	sleepsWholeTicks = false
)

//go:nosplit
//go:norace
func becomeSubreaper() int {
	const byPID, acquire = 0, 2 // P_PID, PROC_REAP_ACQUIRE
	return rawcall.Call(unix.SYS_PROCCTL, byPID, uintptr(getpid()), acquire, 0)
}
