//go:build linux || freebsd

package stress

import (
	"slices"

	"golang.org/x/sys/unix"
)

// survivors returns the orphans that have come to this process and still live.
// Call it only once atfrun has been waited for.
func (r *rig) survivors() []int {
	for {
		orphans := slices.DeleteFunc(ownChildren(), func(pid int) bool { return slices.Contains(r.bystanders, pid) })
		// One that is reaped may have handed on children, so look again.
		if !slices.ContainsFunc(orphans, func(pid int) bool {
			reaped, _ := unix.Wait4(pid, nil, unix.WNOHANG|waitForAll, nil)
			return reaped == pid
		}) {
			return orphans
		}
	}
}
