package probe

import (
	"syscall"
	"unsafe"
)

// sigaction passes no trampoline, which only a handler needs.
func sigaction(s syscall.Signal, set, old *action) syscall.Errno {
	_, _, errno := syscall.RawSyscall6(syscall.SYS___SIGACTION_SIGTRAMP, uintptr(s), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), 0, 0, 0)
	return errno
}
