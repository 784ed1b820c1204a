//go:build unix

package signals

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
)

// Init makes signals act on this process as on a C program: they are not dropped, and
// print no stack dump.
func Init() {
	sigaction.Restore()
	faults := make(chan os.Signal, 1)
	for _, sig := range sigaction.Faults() {
		Catch(faults, sig) // only one that was sent arrives; a real fault still panics
	}
	go func() { Die((<-faults).(syscall.Signal)) }()
}

// CatchFatal relays to c the usual signals that would end the process, so that it can
// first end its tree. It leaves out those that the caller blocks or ignores, and the
// latter stay ignored in a command. It must come before any other use of these signals
// and before AdoptOrphans. Follow it with [DieOfNext], since signal.Stop would leave the
// runtime's handlers.
func CatchFatal(c chan<- os.Signal) {
	sigaction.RestoreOne(unix.SIGXFSZ)
	sigaction.IgnoreAsAtStart()
	for _, sig := range sigaction.Faults() {
		signal.Ignore(sig) // takes it from Init
		Catch(c, sig)
	}
	for _, sig := range []syscall.Signal{unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE, unix.SIGALRM} {
		if !sigaction.Blocked(sig) {
			Catch(c, sig)
		}
	}
}

// DieOfNext drops the signals that wait in c, and makes the next one end the process.
// SIGPIPE does not: it now comes from a write, whose error says more.
func DieOfNext(c <-chan os.Signal) {
	for len(c) > 0 {
		<-c
	}
	go func() {
		for sig := range c {
			if sig != syscall.SIGPIPE {
				Die(sig.(syscall.Signal))
			}
		}
	}()
}

// restoreQuit takes away the handler that signal.Stop would leave, which prints a stack dump.
func restoreQuit() {
	if !sigaction.Ignored(syscall.SIGQUIT) {
		sigaction.Default(syscall.SIGQUIT)
	}
}

// Die ends the process by sig, with no core dump. Where the kernel does not
// allow that, as for pid 1, it exits with the status that a shell would show.
func Die(sig syscall.Signal) {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // at worst a useless core
	sigaction.Raise(sig)
	os.Exit(128 + int(sig))
}

func openTerminal() (int, error) {
	return unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// HasTerminal reports whether the process has a controlling terminal.
func HasTerminal() bool {
	tty, err := openTerminal()
	if err == nil {
		unix.Close(tty)
	}
	return err == nil
}

// inForeground reports whether our process group is the one that gets the
// signals of a terminal's keys.
func inForeground() bool {
	tty, err := openTerminal()
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	// The kernel writes 32 bits, which are the wrong half of an int on some machines.
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	group, _ := unix.Getpgid(0)
	return err == nil && (foreground == group || int64(foreground)>>32 == int64(group))
}
