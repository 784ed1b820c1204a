//go:build darwin || netbsd

package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

// setFlags sets the flags of a file that cannot be opened. These systems take
// only a whole path for that, and another user could lead it through a link, so
// another user's file is left alone.
func setFlags(in place, name string, info *unix.Stat_t, flags uint32) error {
	if int(info.Uid) != os.Geteuid() {
		return unix.EPERM
	}
	return lchflags(in.join(name), flags)
}
