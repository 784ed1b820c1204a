//go:build unix

package supervisor

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/internal/threads"
)

// resetInheritedState sets the state that a job slot's commands inherit and that
// SysProcAttr cannot set: umask 022, core dumps allowed, no signal ignored or
// blocked. It returns how many threads that took.
func resetInheritedState() (signalThreads int) {
	unix.Umask(0o022)
	var core unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_CORE, &core) == nil {
		core.Cur = core.Max
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &core) // within the hard limit, so allowed
	}
	// An exec resets a handled signal to its default but keeps an ignored one. Go
	// already handles every signal but these. Handling them also makes the
	// supervisor survive them: a signal meant for the whole run reaches the owner
	// too, which still needs the supervisor to run cleanups.
	if !surviveSignalsWithoutThreads() {
		signal.Notify(make(chan os.Signal, 1),
			unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
		signalThreads = threads.ForSignals
	}
	sigaction.Survive(unix.SIGQUIT)
	sigaction.UnblockAll()
	return signalThreads
}
