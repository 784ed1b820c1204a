package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/proclist"
)

// A keeper knows everything that the worker's trials have started, and ends
// what is left of it. On Windows it puts the worker in a job, inside which the
// strategies' own jobs nest, and which dies with the worker.
type keeper struct{ job windows.Handle }

func newKeeper() (*keeper, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err == nil {
		var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
		_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	}
	if err == nil {
		err = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	if err != nil {
		return nil, fmt.Errorf("making a job to hold the trials: %w", err)
	}
	return &keeper{job}, nil
}

func (*keeper) tag(*exec.Cmd, *os.File) {}

func (k *keeper) count() int { return len(k.members()) }

// members lists the job, but for the worker. Past its room, the rest turn up
// as the first are ended.
func (k *keeper) members() []int {
	list := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	_ = windows.QueryInformationJobObject(k.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	var pids []int
	for _, pid := range list.pids[:min(int(list.listed), len(list.pids))] {
		// Wine keeps for ever the husk of a child whose parent died in making it.
		if p, err := proclist.Find(int(pid)); err == nil && p.State != proclist.Zombie && p.PID != os.Getpid() {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

func (k *keeper) sweep() {
	for began := time.Now(); time.Since(began) < sweepLimit; time.Sleep(time.Millisecond) {
		left := k.members()
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			// If the pid is in the job after it was looked up, that was a member or is gone.
			if p, err := proclist.Find(pid); err == nil && slices.Contains(k.members(), pid) {
				terminate(p.ID)
			}
		}
	}
}
