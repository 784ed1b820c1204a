package rawcall

import "golang.org/x/sys/unix"

const (
	sysExit        = unix.SYS_EXIT_GROUP
	sysPpoll       = unix.SYS_PPOLL
	sysSigaction   = unix.SYS_RT_SIGACTION
	sysSigprocmask = unix.SYS_RT_SIGPROCMASK

	sigSetmask = unix.SIG_SETMASK
	lastSignal = 64

	sigactionArg4, sigactionArg5 = SigsetSize, 0
)

// Fork makes a process; see [ForkKind].
//
//go:nosplit
//go:norace
func Fork(kind ForkKind) int {
	flags := uintptr(unix.SIGCHLD)
	switch kind {
	case Blocking:
		flags |= unix.CLONE_VFORK
	case Sibling:
		flags |= unix.CLONE_PARENT
	}
	return Call(unix.SYS_CLONE, flags, 0, 0, 0)
}
