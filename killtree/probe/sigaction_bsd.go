//go:build darwin || dragonfly || freebsd || openbsd

package probe

import (
	"syscall"
	"unsafe"
)

func sigaction(s syscall.Signal, set, old *action) syscall.Errno {
	_, _, errno := syscall.Syscall(syscall.SYS_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)))
	return errno
}
