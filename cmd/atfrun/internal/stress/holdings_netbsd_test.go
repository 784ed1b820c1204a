//go:build soak

package stress

import "golang.org/x/sys/unix"

// descriptorsOf asks for the first bytes of each record, and counts those.
func descriptorsOf(pid int) int {
	const byPID, size = 2, 8
	records, _ := unix.SysctlRaw("kern.file2", byPID, pid, size, 1<<20) // it may have exited
	return len(records) / size
}
