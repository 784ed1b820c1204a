//go:build netbsd || freebsd

package shapes

import (
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// hardLimit asks the kernel for another process's limit.
func hardLimit(t *testing.T, pid, resource int) uint64 {
	t.Helper()
	mib := [5]int32{1, 14, 37, int32(pid), int32(resource)} // kern.proc.rlimit: soft, then hard
	if runtime.GOOS == "netbsd" {
		mib = [5]int32{10, int32(pid), 2, int32(resource + 1), 2} // proc.PID.rlimit.NAME.hard
	}
	var values [2]uint64
	size := unsafe.Sizeof(values)
	_, _, errno := unix.Syscall6(unix.SYS___SYSCTL, uintptr(unsafe.Pointer(&mib)), uintptr(len(mib)),
		uintptr(unsafe.Pointer(&values)), uintptr(unsafe.Pointer(&size)), 0, 0)
	if errno != 0 {
		t.Fatalf("limit %d of process %d: %v", resource, pid, errno)
	}
	return values[size/8-1]
}

func TestLowLimitsAreLowerThanTheRoots(t *testing.T) {
	for shape, want := range map[string]bool{"daemon-no-env": false, "spawned": false, "low-limits": true, "spawned-low-limits": true} {
		t.Run(shape, func(t *testing.T) {
			members := membersOf(t, Spec{Shape: shape, Size: 2})
			root, daemon := members[0].PID, members[1].PID
			for resource := 0; unix.Getrlimit(resource, new(unix.Rlimit)) == nil; resource++ {
				was, is := hardLimit(t, root, resource), hardLimit(t, daemon, resource)
				if was > 0 && is < was != want {
					t.Errorf("limit %d is %d in the root and %d in the daemon", resource, was, is)
				}
			}
			if is := hardLimit(t, daemon, socketBufferLimit); want && is > 64<<20 {
				t.Errorf("the limit on socket buffers is %d, which is no ordinary value", is)
			}
		})
	}
}
