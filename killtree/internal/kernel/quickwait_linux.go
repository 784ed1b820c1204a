package kernel

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// QuickWait waits a short while for fd to become readable, and reports whether it did.
//
// The wait is hidden from Go's scheduler, which would otherwise wake two more
// threads to take the processor away and hand it back. That adds a tenth to the
// cost of a command that lasts a millisecond. The price is that no other goroutine
// can use the processor meanwhile, so this is only for a supervisor, which has
// nothing else to run.
func QuickWait(fd int, limit time.Duration) bool {
	watched := unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	left := unix.NsecToTimespec(limit.Nanoseconds()) // the kernel counts it down
	for {
		ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched)), 1, uintptr(unsafe.Pointer(&left)), 0, 0, 0)
		if errno != unix.EINTR {
			return errno == 0 && ready > 0
		}
	}
}
