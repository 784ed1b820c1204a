package scratch

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// lchflags uses setattrlist, since macOS has no lchflags system call.
func lchflags(path string, flags uint32) error {
	attributes := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_FLAGS}
	return unix.Setattrlist(path, &attributes, binary.NativeEndian.AppendUint32(nil, flags), unix.FSOPT_NOFOLLOW)
}
