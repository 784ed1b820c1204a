package probe

import (
	"runtime"
	"strings"
	"syscall"
	"unsafe"
)

func sigaction(s syscall.Signal, set, old *action) syscall.Errno {
	maskSize := uintptr(8)
	if strings.HasPrefix(runtime.GOARCH, "mips") {
		// Its struct begins with the flags, so only the default action can be set.
		if maskSize = 16; set != nil && set[0] != defaultHandler {
			return syscall.ENOSYS
		}
	}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(s), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), maskSize, 0, 0)
	return errno
}
