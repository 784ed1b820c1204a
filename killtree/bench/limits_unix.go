//go:build unix

package bench

import (
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// readLimits leaves out the limits that it cannot read.
func readLimits() resourceLimits {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil
	}
	var ours, all int64
	for _, p := range table.All() {
		tasks := int64(1)
		if threadsAreTasks {
			tasks = int64(max(p.Threads, 1))
		}
		if all += tasks; p.UID == os.Getuid() {
			ours += tasks
		}
	}
	limits := systemLimits(all)
	var nproc unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &nproc) == nil && nproc.Cur < math.MaxInt32 {
		limits = append(limits, limit{name: "ulimit -u", left: int64(nproc.Cur) - ours})
	}
	return limits
}
