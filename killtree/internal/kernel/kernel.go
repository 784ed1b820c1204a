// Package kernel wraps the system calls that the walk and the strategies need:
// handles on processes, listing their children, and waiting for one without
// reaping it.
package kernel

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// DisableVariable names the facilities to do without, separated by
// commas. It is for a kernel that has one but gets it wrong, and it lets the
// tests run on Linux what the BSDs and macOS run.
const DisableVariable = "KILLTREE_DISABLE"

// A Facility is something that not every kernel offers: one of those below, or
// a strategy, by its name.
type Facility string

// The facilities that this package and its callers ask about directly.
const (
	PidFD        Facility = "pidfd"
	ChildrenFile Facility = "children"
	Subreaper    Facility = "reaper"
	LimitMark    Facility = "limit"
	Lineage      Facility = "lineage"
	Descriptor   Facility = "descriptor"
	Holders      Facility = "holders" // of the descriptor
	Jobs         Facility = "job"     // of Windows
)

// Disabled reports whether the user has turned the facility off.
func (f Facility) Disabled() bool {
	return slices.Contains(strings.Split(os.Getenv(DisableVariable), ","), string(f))
}

// Check returns an error if the facility is [Facility.Disabled].
func (f Facility) Check() error {
	if f.Disabled() {
		return errors.New("it is turned off by " + DisableVariable)
	}
	return nil
}

// Poll calls done, less and less often, until it reports true or the deadline
// passes, and returns its last answer.
func Poll(deadline time.Time, done func() bool) bool {
	for interval := 20 * time.Microsecond; !done(); interval = min(interval*3/2, 10*time.Millisecond) {
		if !time.Now().Before(deadline) {
			return false
		}
		pause(interval)
	}
	return true
}

// Lookup returns the process as it is now, or [proclist.ErrGone] if its pid is
// free or another's.
func Lookup(id proclist.ID) (proclist.Process, error) {
	p, err := proclist.Find(id.PID)
	if err != nil {
		return proclist.Process{}, err
	}
	if !walk.Same(p.ID, id) {
		return proclist.Process{}, proclist.ErrGone
	}
	p.ID = id
	return p, nil
}

// FindChild is [proclist.Find], and also finds a hidden child of the caller.
func FindChild(pid int) (proclist.Process, error) {
	p, err := proclist.Find(pid)
	if err != nil {
		if hidden, ok := findHiddenChild(pid, 0); ok {
			return hidden, nil
		}
	}
	return p, err
}

// Exists reports whether the process is known to have its pid still, if only as a zombie.
func Exists(id proclist.ID) bool {
	_, err := Lookup(id)
	return err == nil
}

// Exited reports whether the process is known to be gone or a zombie.
func Exited(id proclist.ID) bool {
	p, err := Lookup(id)
	return errors.Is(err, proclist.ErrGone) || err == nil && p.State == proclist.Zombie
}

// commonKernel has the methods of [walk.Kernel] that are the same on every system.
type commonKernel struct{}

func (commonKernel) Now() time.Time                { return time.Now() }
func (commonKernel) Pause(d time.Duration)         { pause(d) }
func (commonKernel) ForEach(n int, do func(i int)) { ForEach(n, do) }

// descendantsByTable implements Children for a kernel that cannot list one
// process's children. It returns every level at once; otherwise a deep tree would
// cost a reading of the whole table for each level.
func descendantsByTable(parents []proclist.Process) ([]int, error) {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil, err
	}
	queued := make(map[int]bool, len(parents))
	for _, parent := range parents {
		queued[parent.PID] = true
	}
	var pids []int
	for queue := slices.Clone(parents); len(queue) > 0; queue = queue[1:] {
		for _, child := range table.Children(queue[0]) {
			if !queued[child.PID] {
				queued[child.PID] = true
				queue, pids = append(queue, child), append(pids, child.PID)
			}
		}
	}
	return pids, nil
}
