package rawcall

import "golang.org/x/sys/unix"

const (
	sysExit        = unix.SYS_EXIT
	sysPpoll       = unix.SYS_PPOLL
	sysSigaction   = unix.SYS_SIGACTION
	sysSigprocmask = unix.SYS_SIGPROCMASK

	sigSetmask = 3 // SIG_SETMASK
	lastSignal = 128

	sigactionArg4, sigactionArg5 = 0, 0
)

// Fork makes a process; see [ForkKind].
//
//go:nosplit
//go:norace
func Fork(kind ForkKind) int {
	const (
		copyDescriptors = 1 << 2 // RFFDG
		newProcess      = 1 << 4 // RFPROC
		giveToReaper    = 1 << 6 // RFNOWAIT
	)
	call, flags := uintptr(unix.SYS_FORK), uintptr(0)
	switch kind {
	case Blocking:
		call = unix.SYS_VFORK
	case Sibling:
		call, flags = unix.SYS_RFORK, copyDescriptors|newProcess|giveToReaper
	}
	// The child of vfork runs on its parent's stack until rfork(0) gives it a copy.
	// Both calls must come from this one place, so that the second leaves on that
	// stack the same return addresses that the parent needs when it wakes.
	for {
		if result := Call(call, flags, 0, 0, 0); result != 0 || call != unix.SYS_VFORK {
			return result
		}
		call = unix.SYS_RFORK
	}
}
