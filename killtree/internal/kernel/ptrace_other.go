//go:build unix && !freebsd && !netbsd

package kernel

import "golang.org/x/sys/unix"

// kill needs only SIGKILL, which here ends a traced process too.
func kill(pid int) error { return unix.Kill(pid, unix.SIGKILL) }
