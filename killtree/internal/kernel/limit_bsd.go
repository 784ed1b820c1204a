//go:build freebsd || netbsd

package kernel

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketBufferLimit is RLIMIT_SBSIZE. It starts out unlimited, the kernel does
// not clamp it, and programs leave it alone, so it can carry a mark.
const socketBufferLimit = 9

// MarkLimit returns the hard limit that can carry a mark. Whoever can see a
// process may read it. NetBSD gives EBUSY during an exec or an exit.
func MarkLimit(pid int) (uint64, error) {
	mib := limitMIB(int32(pid))
	// FreeBSD answers with the soft and the hard limit, NetBSD with the hard one.
	var limits [2]uint64
	size := unsafe.Sizeof(limits)
	_, _, errno := unix.Syscall6(unix.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib)), uintptr(len(mib)),
		uintptr(unsafe.Pointer(&limits)), uintptr(unsafe.Pointer(&size)), 0, 0)
	if errno != 0 {
		return 0, signalError(os.NewSyscallError("sysctl", errno))
	}
	return limits[max(size/8, 1)-1], nil
}

// LowerMarkLimit lowers that limit for the caller and its future children.
// Without privilege it can never be raised again.
func LowerMarkLimit(hard uint64) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(socketBufferLimit, &limit); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	limit.Cur, limit.Max = min(limit.Cur, limitValue(hard)), limitValue(hard)
	return os.NewSyscallError("setrlimit", unix.Setrlimit(socketBufferLimit, &limit))
}
