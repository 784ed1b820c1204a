//go:build amd64 || arm64

package probe

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	sysPpoll       = unix.SYS_POLLTS
	sysSigaction   = unix.SYS___SIGACTION_SIGTRAMP
	sysSigpending  = 292 // __sigpending14
	sysSigprocmask = 293 // __sigprocmask14

	// A handler must be given a trampoline and its version, even if it never returns.
	sigactionTail    = 1
	sigactionVersion = 2
	lastSignal       = 63

	// Offsets in struct kinfo_proc2.
	pidAt, pendingAt = 116, 296
)

func handlerAction(handler uintptr) action { return action{handler, 0, 0, onStack} }

// vfork waits as __vfork14 does, which the C library calls, but shares no memory.
//
//go:nosplit
//go:norace
func vfork() int { return raw(unix.SYS_VFORK, 0, 0, 0, 0) }

//go:nosplit
//go:norace
func closeUnused() { raw(unix.SYS_FCNTL, firstUnusedFD, unix.F_CLOSEM, 0, 0) }

//go:nosplit
//go:norace
func shrinkCore() {}

// corePattern is this process's own, which a fork inherits.
func corePattern() (string, error) {
	const ctlProc, coreName = 10, 1
	name, err := sysctl(ctlProc, int32(os.Getpid()), coreName)
	return unix.ByteSliceToString(name), err
}

func processRecords(pid int) ([][]byte, error) {
	const kernProc2, byPID = 47, 1
	record, err := sysctl(unix.CTL_KERN, kernProc2, byPID, int32(pid), pendingAt+16, 1)
	return [][]byte{record}, err
}

// sysctl reads by number the nodes that x/sys cannot find by name.
func sysctl(mib ...int32) ([]byte, error) {
	value := make([]byte, 2048)
	size := uintptr(len(value))
	if _, _, errno := unix.Syscall6(unix.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib[0])), uintptr(len(mib)),
		uintptr(unsafe.Pointer(&value[0])), uintptr(unsafe.Pointer(&size)), 0, 0); errno != 0 {
		return nil, os.NewSyscallError("sysctl", errno)
	}
	return value[:size], nil
}
