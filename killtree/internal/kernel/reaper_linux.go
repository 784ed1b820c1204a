package kernel

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// BecomeSubreaper makes the caller the parent of its orphaned descendants.
func BecomeSubreaper() error {
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// CheckSubreaper returns why [BecomeSubreaper] would fail, and changes nothing.
func CheckSubreaper() error {
	var is int32
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&is)), 0); errno != 0 {
		return fmt.Errorf("this kernel has no subreapers: %w", errno)
	}
	return nil
}

// WakeWhenOrphaned has the kernel continue the caller when its parent dies. The
// calling thread must last.
func WakeWhenOrphaned() { _ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGCONT), 0, 0, 0) }
