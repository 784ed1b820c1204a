package rawcall

import "golang.org/x/sys/unix"

const (
	sysExit        = unix.SYS_EXIT
	sysPpoll       = unix.SYS_POLLTS
	sysSigaction   = unix.SYS___SIGACTION_SIGTRAMP
	sysSigprocmask = 293 // __sigprocmask14

	sigSetmask = 3 // SIG_SETMASK
	lastSignal = 63

	// A handler must be given a trampoline and its version, even if it never returns.
	sigactionArg4, sigactionArg5 = 1, 2
)

// Fork makes a process; see [ForkKind]. NetBSD has no [Sibling].
//
//go:nosplit
//go:norace
func Fork(kind ForkKind) int {
	switch kind {
	case Plain:
		return Call(unix.SYS_FORK, 0, 0, 0, 0)
	case Blocking:
		// Unlike __vfork14, which the C library calls, this one shares no memory.
		return Call(unix.SYS_VFORK, 0, 0, 0, 0)
	}
	return -int(unix.ENOSYS)
}
