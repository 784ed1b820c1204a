//go:build unix

package signals

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// Die ends the process by sig, with no core dump. Where the kernel does not
// allow that, as for pid 1, it exits with the status that a shell would show.
func Die(sig syscall.Signal) {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) // at worst a useless core
	raiseDefault(sig)
	os.Exit(128 + int(sig))
}

// suspendSignals returns the signal of Ctrl-Z, unless nobody could continue us: when
// atfrun was given a terminal of its own, as by "ssh -t" or "docker run -t", it has
// no parent shell. The kernel then discards the signal.
func suspendSignals() []os.Signal {
	session, _ := unix.Getsid(0)
	group, _ := unix.Getpgid(0)
	if os.Getpid() == 1 || (session == group && InForeground()) {
		return nil
	}
	return []os.Signal{syscall.SIGTSTP}
}

// suspend stops the process, and returns when it has been continued. Go keeps
// its handler for SIGTSTP once it has one, so the stop is by SIGSTOP.
func suspend() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if unix.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}

// InForeground reports whether our process group is the one that gets the
// signals of a terminal's keys.
func InForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	// The kernel writes 32 bits, which are the wrong half of an int on some machines.
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	group, _ := unix.Getpgid(0)
	return err == nil && (foreground == group || int64(foreground)>>32 == int64(group))
}
