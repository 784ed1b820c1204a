package scratch

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// unmount detaches a mount, and those below it.
func unmount(in directory, name string) error {
	path := name
	if in.depth > 0 {
		path = "/proc/self/fd/" + strconv.Itoa(in.fd) + "/" + name
	}
	// After `mount --rbind /dev dev`, unmounting dev/pts would propagate to the
	// machine's own /dev/pts, unless the copy is made private first.
	if err := unix.Mount("", path, "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
}
