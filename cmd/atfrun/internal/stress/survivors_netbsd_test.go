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
// fork, spawn and exec all keep, and of which atfrun knows nothing. A change of
// user resets it, but the guest has no process that is not the test's.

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

// usersByPID reads the start of each struct kinfo_proc2.
func usersByPID() map[int]uint32 {
	const all, pidOffset, userOffset, size = 0, 116, 136, 144
	table, err := unix.SysctlRaw("kern.proc2", all, 0, size, 1<<20)
	if errors.Is(err, unix.ENOMEM) { // it has grown meanwhile
		return usersByPID()
	} else if err != nil {
		panic(err)
	}
	users := map[int]uint32{}
	for entry := range slices.Chunk(table, size) {
		users[int(binary.NativeEndian.Uint32(entry[pidOffset:]))] = binary.NativeEndian.Uint32(entry[userOffset:])
	}
	return users
}

// survivors returns the descendants of this process that still live. Call it
// only once atfrun has been waited for.
//
// A process that keeps changing its pid can be gone before it is asked, so there
// are none only when several listings in a row have had no new pid to lose. On a
// machine too busy for that, very many listings that found nothing will do.
func (r *rig) survivors() (left []int) {
	var before map[int]uint32
	for calm, listings := 0, 0; len(left) == 0 && calm < 5 && listings < 500; listings++ {
		calm++
		users := usersByPID()
		for pid, user := range users {
			_, known := before[pid]
			switch name, err := coreNameOf(pid); {
			case errors.Is(err, unix.EPERM): // another user's
			case err != nil && !known:
				calm = 0
			case errors.Is(err, unix.EBUSY): // in an exec or an exit, which is soon over
				calm = 0
				time.Sleep(time.Millisecond)
			case err != nil, pid == os.Getpid(), slices.Contains(r.bystanders, pid): // the first is a zombie
			case name == ownCoreName(), r.user != nil && user == r.user.Uid:
				left = append(left, pid)
			}
		}
		before = users
	}
	return left
}
