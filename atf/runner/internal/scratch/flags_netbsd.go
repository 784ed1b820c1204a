package scratch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func lchflags(path string, flags uint32) error {
	text, err := unix.BytePtrFromString(path)
	if err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LCHFLAGS, uintptr(unsafe.Pointer(text)), uintptr(flags), 0); errno != 0 {
		return errno
	}
	return nil
}
