package scratch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// setFlags sets the flags of a file that cannot be opened, and follows no link.
func setFlags(in directory, name string, _ *unix.Stat_t, flags uint32) error {
	text, err := unix.BytePtrFromString(name)
	if err != nil {
		return err
	}
	_, _, errno := unix.Syscall6(unix.SYS_CHFLAGSAT, uintptr(in.fd), uintptr(unsafe.Pointer(text)), uintptr(flags), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
