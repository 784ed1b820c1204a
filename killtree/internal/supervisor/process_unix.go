//go:build unix

package supervisor

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// resetInheritance sets what a job slot's commands inherit and SysProcAttr
// cannot say: umask 022, core dumps allowed, no signal ignored or blocked.
func resetInheritance() {
	unix.Umask(0o022)
	var core unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_CORE, &core) == nil {
		core.Cur = core.Max
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &core) // within the hard limit, so allowed
	}
	// An exec resets a handled signal to its default but keeps an ignored one.
	// Go handles all but these already. Handling also drops them: one that is
	// meant for the whole run reaches the owner, who needs us for the cleanups.
	signal.Notify(make(chan os.Signal, 1),
		unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	unblockSignals()
}
