//go:build linux || netbsd || freebsd

package check

import (
	"os"
	"os/signal"
	"syscall"
)

// ignoreAsParentDoes ignores the signals that the parent ignores, so that a test's
// `trap "" PIPE` reaches the command. This process inherited those settings, but
// Go's runtime replaced them with handlers before main and does not report what
// they were. It keeps them only for SIGHUP, SIGINT and the job control signals.
func ignoreAsParentDoes() {
	// SIGQUIT is left out because bash ignores it for itself alone.
	for _, s := range ignoredBy(os.Getppid(),
		syscall.SIGPIPE, syscall.SIGALRM, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGABRT, syscall.SIGVTALRM,
	) {
		signal.Ignore(s)
	}
}

// inMask returns those of the signals that have their bit set.
func inMask(mask uint64, signals []syscall.Signal) (found []syscall.Signal) {
	for _, s := range signals {
		if mask>>(s-1)&1 != 0 {
			found = append(found, s)
		}
	}
	return found
}
