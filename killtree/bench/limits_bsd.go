//go:build unix && !linux

package bench

import "golang.org/x/sys/unix"

const threadsAreTasks = false

func systemLimits(processes int64) resourceLimits {
	most, err := unix.SysctlUint32("kern.maxproc")
	if err != nil {
		return nil
	}
	return resourceLimits{{name: "kern.maxproc", left: int64(most) - processes}}
}
