//go:build (linux && !amd64) || darwin || freebsd || netbsd

package sigaction

import (
	"runtime"
	"syscall"
)

// startTrial starts a child that sends itself sig under that handler and mask, and exits
// with 0 if it lives. It returns the pid, which is not positive on failure. The child has
// none of the runtime's threads, so it must not allocate or grow its stack.
//
//go:nosplit
//go:norace
func startTrial(sig syscall.Signal, handler *record, mask *signalMask) int {
	first, second := uintptr(forkFlags), uintptr(0)
	if runtime.GOARCH == "s390x" {
		first, second = second, first
	}
	pid, _, errno := syscall.RawSyscall(sysFork, first, second, 0)
	if errno != 0 {
		return 0
	} else if pid != 0 {
		return int(pid)
	}
	setMask(mask, nil)
	status := uintptr(1)
	if exchange(sig, handler, nil) {
		self, _, _ := syscall.RawSyscall(syscall.SYS_GETPID, 0, 0, 0)
		_, _, errno = syscall.RawSyscall(syscall.SYS_KILL, self, uintptr(sig), 0)
		status = uintptr(errno)
	}
	for {
		_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT, status, 0, 0)
	}
}
