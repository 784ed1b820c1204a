package supervisor

import (
	"os"
	"os/signal"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A disposition is a signal's handler as the kernel knows it.
type disposition uintptr

const (
	defaultAction disposition = 0
	ignoreSignal  disposition = 1
)

// setDisposition goes past Go's runtime. It reports false on MIPS, whose larger set
// of signals the kernel tells from this one before it reads the differing struct.
func setDisposition(signal unix.Signal, to disposition) bool {
	const sigsetSize = 8
	action := [8]disposition{to}
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, sigsetSize, 0, 0)
	return errno == 0
}

// inheritsIgnoredSignals reports whether Go's runtime, in a child of this process,
// would find SIGHUP or SIGINT ignored and so install no handler for it.
func inheritsIgnoredSignals() bool { return signal.Ignored(unix.SIGHUP) || signal.Ignored(unix.SIGINT) }

// restartWithDefaultSignals gives this process a runtime that handles SIGHUP and
// SIGINT, as [surviveSignalsWithoutThreads] needs. It returns only if it fails.
func restartWithDefaultSignals(argv []string) {
	if path, err := executable(); err == nil && setDisposition(unix.SIGHUP, defaultAction) && setDisposition(unix.SIGINT, defaultAction) {
		_ = unix.Exec(path, argv, os.Environ())
	}
}

// surviveSignalsWithoutThreads does for [resetInheritedState] what [signal.Notify]
// would, without its two threads, and reports whether it could.
//
// The signals that end a process are ignored behind the runtime's back. It still takes
// them for handled, and so gives them their default action in each child. Those that
// stop a process need nothing, since the kernel drops them for an orphaned group.
func surviveSignalsWithoutThreads() bool {
	if inheritsIgnoredSignals() || signal.Ignored(unix.SIGTERM) {
		return false
	}
	for _, stop := range []unix.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT} {
		if !setDisposition(stop, defaultAction) {
			return false
		}
	}
	return setDisposition(unix.SIGHUP, ignoreSignal) && setDisposition(unix.SIGINT, ignoreSignal) && setDisposition(unix.SIGTERM, ignoreSignal)
}
