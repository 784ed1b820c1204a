//go:build unix

package signals

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
)

// reorderWindow is the time after a SIGCONT in which a SIGTSTP may be the older of
// the two. Go delivers signals that come together in the order of their numbers, and
// on a busy machine the thread that took the SIGTSTP may wait long for a processor.
const reorderWindow = time.Second

// suspendSignals returns the signal of Ctrl-Z, unless nobody could continue us: when
// atfrun was given a terminal of its own, as by "ssh -t" or "docker run -t", it has
// no parent shell. The kernel then discards the signal.
func suspendSignals() []os.Signal {
	session, _ := unix.Getsid(0)
	group, _ := unix.Getpgid(0)
	if os.Getpid() == 1 || (session == group && inForeground()) {
		return nil
	}
	return []os.Signal{syscall.SIGTSTP}
}

// A suspender stops the process for Ctrl-Z. Pausing the cases takes time, and the
// SIGCONT may come before that is over. Where the order of the two signals is in doubt
// it keeps running: a stop can be asked for again, but nobody repeats a SIGCONT.
type suspender struct {
	signals chan os.Signal
	// lastContinue is when a SIGCONT last came that did not end a stop.
	lastContinue time.Time
}

func newSuspender() suspender {
	s := suspender{signals: make(chan os.Signal, 64)}
	Catch(s.signals, suspendSignals()...)
	signal.Notify(s.signals, syscall.SIGCONT)
	return s
}

// handle acts on one of s.signals. It calls pause before a stop, and resume after it.
func (s *suspender) handle(sig os.Signal, pause, resume func()) {
	if sig == syscall.SIGCONT {
		s.lastContinue = time.Now()
		return
	}
	if time.Since(s.lastContinue) < reorderWindow {
		return
	}
	call(pause)
	defer call(resume)
	self := os.Getpid()
	// Go keeps its handler for SIGTSTP once it has one, so the stop is by SIGSTOP.
	if s.wasContinued() || unix.Kill(self, syscall.SIGSTOP) != nil {
		return
	}
	for sig != syscall.SIGCONT {
		sig = <-s.signals
	}
}

// wasContinued takes the signals that have come, and reports whether SIGCONT is among them.
func (s *suspender) wasContinued() (continued bool) {
	sigaction.TakePending(syscall.SIGCONT) // SIGSTOP would discard it
	// Stop returns only when every signal that the runtime has seen is in its channels.
	barrier := make(chan os.Signal, 1)
	signal.Notify(barrier, syscall.SIGCONT)
	signal.Stop(barrier)
	for len(s.signals) > 0 {
		continued = <-s.signals == syscall.SIGCONT || continued
	}
	return continued
}
