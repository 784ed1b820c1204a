//go:build darwin || freebsd || netbsd

package kernel

import (
	"os"

	"github.com/atfrun/atfrun/proclist"
)

// ProcessOf returns its argument: here a wait names processes, and never threads.
func ProcessOf(pid int) int { return pid }

// ownTracers returns the processes that trace the caller or its parent.
func ownTracers() (pids []int) {
	for _, pid := range []int{os.Getpid(), os.Getppid()} {
		if activity, _ := (proclist.ID{PID: pid}).Activity(); activity.Tracer != 0 {
			pids = append(pids, activity.Tracer)
		}
	}
	return pids
}
