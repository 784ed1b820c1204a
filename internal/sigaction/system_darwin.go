package sigaction

import "golang.org/x/sys/unix"

//nolint:staticcheck // libSystem's calls cannot be made without cgo
const (
	sysAction = unix.SYS_SIGACTION
	sysMask   = unix.SYS___PTHREAD_SIGMASK
	maskWords = 1
)

func ignoredBy(int) Set { return 0 }
