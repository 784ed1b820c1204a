//go:build soak

package stress

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// descriptorsOf counts records that each start with their size.
func descriptorsOf(pid int) (count int) {
	records, _ := unix.SysctlRaw("kern.proc.filedesc", pid) // it may have exited
	for ; len(records) > 0; count++ {
		records = records[binary.NativeEndian.Uint32(records):]
	}
	return count
}
