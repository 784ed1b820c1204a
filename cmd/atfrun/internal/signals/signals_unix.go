//go:build unix

package signals

import (
	"os"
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
