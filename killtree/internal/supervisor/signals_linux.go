package supervisor

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
)

// inheritsIgnoredSignals reports whether Go's runtime, in a child of this process,
// would find SIGHUP or SIGINT ignored and so install no handler for it.
func inheritsIgnoredSignals() bool { return signal.Ignored(unix.SIGHUP) || signal.Ignored(unix.SIGINT) }

// restartWithDefaultSignals gives this process a runtime that handles SIGHUP and
// SIGINT, as [surviveSignalsWithoutThreads] needs. It returns only if it fails.
func restartWithDefaultSignals(argv []string) {
	if path, err := executable(); err == nil {
		sigaction.Default(unix.SIGHUP)
		sigaction.Default(unix.SIGINT)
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
		sigaction.Default(stop)
	}
	return sigaction.Survive(unix.SIGHUP) && sigaction.Survive(unix.SIGINT) && sigaction.Survive(unix.SIGTERM)
}
