//go:build netbsd || freebsd

package sigaction

import (
	"encoding/binary"
	"runtime"
	"syscall"
	"unsafe"
)

// ignoredBy returns the signals that a process is known to ignore. It
// reads the kernel's record of the process, and trusts the layout only if the pid
// is at the expected offset, which on 32-bit FreeBSD it is not.
func ignoredBy(pid int) Set {
	const ctlKern, kernProc, kernProc2, byPID = 1, 14, 47, 1
	var record [2048]byte
	// FreeBSD's struct kinfo_proc.
	mib, pidAt, ignoredAt := []int32{ctlKern, kernProc, byPID, int32(pid)}, 72, 136
	if runtime.GOOS == "netbsd" {
		// NetBSD's struct kinfo_proc2. The kernel returns as many bytes of it as are asked for.
		pidAt, ignoredAt = 116, 328
		mib = []int32{ctlKern, kernProc2, byPID, int32(pid), int32(ignoredAt + 4), 1}
	}
	size := uintptr(len(record))
	_, _, errno := syscall.Syscall6(syscall.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib[0])), uintptr(len(mib)),
		uintptr(unsafe.Pointer(&record[0])), uintptr(unsafe.Pointer(&size)), 0, 0)
	if errno != 0 || int(binary.NativeEndian.Uint32(record[pidAt:])) != pid {
		return 0
	}
	return Set(binary.NativeEndian.Uint32(record[ignoredAt:]))
}
