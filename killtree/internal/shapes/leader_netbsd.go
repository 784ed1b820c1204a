package shapes

import (
	"os"

	"golang.org/x/sys/unix"
)

func exitThread() { _, _, _ = unix.Syscall(unix.SYS__LWP_EXIT, 0, 0, 0) }

// mainThreadHasExited relies on the first thread's id being the pid, as it is
// from NetBSD 10. One that has exited can no longer be found by its id.
func mainThreadHasExited() bool {
	_, _, errno := unix.Syscall(unix.SYS__LWP_UNPARK, uintptr(os.Getpid()), 0, 0)
	return errno == unix.ESRCH
}
