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

// A sweeper counts the processes that the trials have started, and kills those that
// are left. On Windows it puts the worker in a job. The strategies' own jobs nest
// inside it, and its members are killed when the worker exits.
type sweeper struct{ job windows.Handle }

func newSweeper() (*sweeper, error) {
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
	return &sweeper{job}, nil
}

func (*sweeper) mark(*exec.Cmd) {}

func (*sweeper) resumeStopped() {}

func (*sweeper) reapOrphans(...int) {}

func (sw *sweeper) count() int { return len(sw.members()) }

// members lists the job's processes other than the worker. Any that do not fit in
// the buffer are listed by a later call, once others have been killed.
func (sw *sweeper) members() []int {
	list := new(struct {
		assigned, listed uint32
		pids             [4096]uintptr
	})
	_ = windows.QueryInformationJobObject(sw.job, windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	var pids []int
	for _, pid := range list.pids[:min(int(list.listed), len(list.pids))] {
		// Wine lists for ever a dead child whose parent was killed while creating it.
		if p, err := proclist.Find(int(pid)); err == nil && p.State != proclist.Zombie && p.PID != os.Getpid() {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

func (sw *sweeper) sweep() {
	for began := time.Now(); time.Since(began) < sweepLimit; time.Sleep(time.Millisecond) {
		left := sw.members()
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			// If the pid is still in the job after the lookup, p is a member or has exited.
			if p, err := proclist.Find(pid); err == nil && slices.Contains(sw.members(), pid) {
				terminate(p.ID)
			}
		}
	}
}
