//go:build darwin || netbsd

package scratch

import (
	"os"

	"golang.org/x/sys/unix"
)

// setFlags sets the flags of a file that cannot be opened. These systems can do that only by full
// path, which another user could redirect with a link, so another user's file is left alone.
func setFlags(in directory, name string, info *unix.Stat_t, flags uint32) error {
	if int(info.Uid) != os.Geteuid() {
		return unix.EPERM
	}
	return lchflags(in.join(name), flags)
}
