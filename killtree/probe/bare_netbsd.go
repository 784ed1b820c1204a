//go:build amd64 || arm64

package probe

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysSigpending = 292 // __sigpending14

	// Offsets in struct kinfo_proc2.
	pidAt, pendingAt = 116, 296
)

func handlerAction(handler uintptr) action { return action{handler, 0, 0, onStack} }

//go:nosplit
//go:norace
func closeUnused() { rawcall.Call(unix.SYS_FCNTL, firstUnusedFD, unix.F_CLOSEM, 0, 0) }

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
