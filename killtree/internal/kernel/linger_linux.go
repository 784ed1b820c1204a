package kernel

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Linger waits a short while for fd to become readable, and reports whether it did.
//
// Go's scheduler is not told of the wait. Told, it would wake two more threads
// to take the processor away and hand it back, which for a command that lasts a
// millisecond costs a tenth as much again. Untold, it loses that processor
// meanwhile, so this is for a supervisor, which has nothing else to run.
func Linger(fd int, limit time.Duration) bool {
	watched := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	left := unix.NsecToTimespec(limit.Nanoseconds()) // the kernel counts it down
	for {
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 1, uintptr(unsafe.Pointer(&left)), 0, 0, 0)
		if errno != unix.EINTR {
			return errno == 0 && ready > 0
		}
	}
}
