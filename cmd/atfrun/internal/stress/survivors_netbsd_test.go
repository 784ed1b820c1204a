package stress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// NetBSD has no reaper. But every process has a name for its core files, which
// fork, spawn and exec all keep, and of which atfrun knows nothing.

func ownCoreName() string { return fmt.Sprintf("stress%d-%%n.core", os.Getpid()) }

func claimDescendants() error {
	name := []byte(ownCoreName() + "\x00")
	return sysctlCoreName(os.Getpid(), nil, nil, &name[0], len(name))
}

func coreNameOf(pid int) (string, error) {
	name := make([]byte, 1024)
	size := uintptr(len(name))
	err := sysctlCoreName(pid, &name[0], &size, nil, 0)
	return unix.ByteSliceToString(name), err
}

func sysctlCoreName(pid int, old *byte, oldSize *uintptr, next *byte, nextSize int) error {
	const ctlProc, coreName = 10, 1
	mib := []int32{ctlProc, int32(pid), coreName}
	_, _, errno := unix.Syscall6(unix.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib[0])), uintptr(len(mib)),
		uintptr(unsafe.Pointer(old)), uintptr(unsafe.Pointer(oldSize)), uintptr(unsafe.Pointer(next)), uintptr(nextSize))
	if errno != 0 {
		return errno
	}
	return nil
}

// allPIDs reads the start of each struct kinfo_proc2.
func allPIDs() (pids []int) {
	const all, pidOffset, size = 0, 116, 120
	table, err := unix.SysctlRaw("kern.proc2", all, 0, size, 1<<20)
	if errors.Is(err, unix.ENOMEM) { // it has grown meanwhile
		return allPIDs()
	} else if err != nil {
		panic(err)
	}
	for entry := range slices.Chunk(table, size) {
		pids = append(pids, int(binary.NativeEndian.Uint32(entry[pidOffset:])))
	}
	return pids
}

// survivors returns the descendants of this process that still live. Call it
// only once atfrun has been waited for.
//
// A process that keeps changing its pid can be gone before it is asked, so there
// are none only when several listings in a row have had no new pid to lose. On a
// machine too busy for that, very many listings that found nothing will do.
func (r *rig) survivors() (left []int) {
	var before []int
	for calm, listings := 0, 0; len(left) == 0 && calm < 5 && listings < 500; listings++ {
		calm++
		pids := allPIDs()
		for _, pid := range pids {
			switch name, err := coreNameOf(pid); {
			case errors.Is(err, unix.EPERM): // another user's
			case err != nil && !slices.Contains(before, pid):
				calm = 0
			case errors.Is(err, unix.EBUSY): // in an exec or an exit, which is soon over
				calm = 0
				time.Sleep(time.Millisecond)
			case name == ownCoreName() && pid != os.Getpid() && !slices.Contains(r.bystanders, pid):
				left = append(left, pid)
			}
		}
		before = pids
	}
	return left
}
