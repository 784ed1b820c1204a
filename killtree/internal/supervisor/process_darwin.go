package supervisor

import "golang.org/x/sys/unix"

const sysSignalMask = unix.SYS___PTHREAD_SIGMASK //nolint:staticcheck // libSystem's call cannot be made without cgo
