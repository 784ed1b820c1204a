package protocol

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

// hw.physmem is a long, so its size is the machine's.
func physicalMemory() model.Size {
	if size, err := unix.SysctlUint64("hw.physmem"); err == nil {
		return model.Size(size)
	}
	size, _ := unix.SysctlUint32("hw.physmem")
	return model.Size(size)
}

func freeSpace(dir string) (model.Size, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	// Bavail is negative once root has eaten into the reserve.
	return model.Size(max(info.Bavail, 0)) * model.Size(info.Bsize), err
}

// lacksKernelModule looks for a loaded file of that name, and then for a module,
// which may be built into the kernel.
func lacksKernelModule(name string) bool {
	text, err := unix.BytePtrFromString(name)
	if err != nil {
		return true
	}
	for _, find := range []uintptr{unix.SYS_KLDFIND, unix.SYS_MODFIND} {
		if _, _, errno := unix.Syscall(find, uintptr(unsafe.Pointer(text)), 0, 0); errno == 0 {
			return false
		}
	}
	return true
}
