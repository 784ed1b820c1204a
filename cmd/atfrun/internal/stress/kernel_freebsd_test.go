package stress

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// waitForAll needs no flag here.
const waitForAll = 0

// procctl acts on this process, with the commands and structures of <sys/procctl.h>.
func procctl(command uintptr, data unsafe.Pointer) error {
	const byPID = 0
	var errno unix.Errno
	if pid := uintptr(os.Getpid()); unsafe.Sizeof(pid) == 8 {
		_, _, errno = unix.Syscall6(unix.SYS_PROCCTL, byPID, pid, command, uintptr(data), 0, 0)
	} else if runtime.GOARCH == "arm" { // the id has 64 bits, and is aligned
		_, _, errno = unix.Syscall6(unix.SYS_PROCCTL, byPID, 0, pid, 0, command, uintptr(data))
	} else {
		_, _, errno = unix.Syscall6(unix.SYS_PROCCTL, byPID, pid, 0, command, uintptr(data), 0)
	}
	if errno != 0 {
		return os.NewSyscallError("procctl", errno)
	}
	return nil
}

func claimDescendants() error {
	const acquire = 2
	return procctl(acquire, nil)
}

func ownChildren() (pids []int) {
	const getPIDs, child = 5, 2
	type entry struct {
		pid, _ int32
		flags  uint32
		_      [15]uint32
	}
	entries := make([]entry, 4096) // far more than any test starts
	request := struct {
		capacity uint32
		_        [15]uint32
		entries  *entry
	}{capacity: uint32(len(entries)), entries: &entries[0]}
	if err := procctl(getPIDs, unsafe.Pointer(&request)); err != nil {
		panic(err)
	}
	for _, e := range entries {
		if e.flags&child != 0 {
			pids = append(pids, int(e.pid))
		}
	}
	return pids
}
