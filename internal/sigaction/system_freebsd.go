package sigaction

import "golang.org/x/sys/unix"

const (
	sysAction = unix.SYS_SIGACTION
	sysMask   = unix.SYS_SIGPROCMASK
	maskWords = 4
)
