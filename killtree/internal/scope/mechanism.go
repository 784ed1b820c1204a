package scope

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

// A mechanism is one strategy at work. Its methods run under the scope's lock.
type mechanism interface {
	// prepare readies a command that is about to start. Its SysProcAttr and Env
	// are set, and are the scope's to change.
	prepare(cmd *exec.Cmd) error
	// admit takes in a command that has just started. On an error it is killed.
	admit(cmd *exec.Cmd) error
	// follow is told of a command once it is a root.
	follow(cmd *exec.Cmd)
	// seeds returns processes that it knows to belong to the tree.
	seeds(view) ([]proclist.Process, error)
	// learn is told of members that were found by any means.
	learn(members []proclist.Process)
	// strike kills what it can without a walk, and returns it. It waits until the
	// deadline at most for that to die, or leaves the waiting to a reaper. It need
	// not be thorough: a walk follows.
	// Whatever kills a parent and its child at once must describe them first, as
	// a parent that dies inside wait may yet reap the child.
	strike(v view, deadline time.Time) []proclist.Process
	// mayHold reports whether the kernel says that something is still there.
	// Unlike a listing, that cannot miss a process that keeps changing its pid.
	mayHold() bool
	// held returns the pids that the kernel says are there, even if the list of
	// processes hides them.
	held() []int
	// takeWarnings returns, once, the gaps in its evidence through which a
	// process may have escaped.
	takeWarnings() []string
	// reset readies it for an unrelated tree.
	reset()
	close() error
}

// passive is embedded for the steps that a mechanism has no part in.
type passive struct{}

func (passive) prepare(*exec.Cmd) error                   { return nil }
func (passive) admit(*exec.Cmd) error                     { return nil }
func (passive) strike(view, time.Time) []proclist.Process { return nil }
func (passive) follow(*exec.Cmd)                          {}
func (passive) learn([]proclist.Process)                  {}
func (passive) takeWarnings() []string                    { return nil }
func (passive) held() []int                               { return nil }
func (passive) mayHold() bool                             { return false }
func (passive) reset()                                    {}
func (passive) close() error                              { return nil }

// A view is what the mechanisms share for one look at the system.
type view struct {
	// roots are those that still hold their pid, alive or as zombies. Only
	// their numbers are safe to take for a group or a session of ours.
	roots []proclist.Process
	// since is when the first root started. Nothing older can be of the tree.
	since uint64
	// table takes one snapshot at most, and only if it is asked for.
	table func() (*proclist.Table, error)
	// killed is what the earlier steps of a kill have described already.
	killed []proclist.Process
}

// ownStart stands in for the start of a root that NetBSD did not tell.
var ownStart = sync.OnceValue(func() uint64 {
	self, _ := proclist.Find(os.Getpid()) // at 0, nothing is too old
	return self.Start
})

func newView(roots []proclist.ID) view {
	v := view{table: sync.OnceValues(proclist.Snapshot), since: ownStart()}
	if len(roots) > 0 && roots[0].Start != 0 {
		v.since = roots[0].Start
	}
	for _, id := range roots {
		if root, err := kernel.Lookup(id); err == nil {
			v.roots = append(v.roots, root)
		}
	}
	return v
}

// findAll describes those of pids that still exist.
func findAll(pids []int) ([]proclist.Process, error) {
	found, errs := make([]proclist.Process, len(pids)), make([]error, len(pids))
	kernel.Each(len(pids), func(i int) { found[i], errs[i] = proclist.Find(pids[i]) })
	processes := found[:0]
	for i, err := range errs {
		switch {
		case err == nil:
			processes = append(processes, found[i])
		case !errors.Is(err, proclist.ErrGone) && !errors.Is(err, fs.ErrPermission):
			return processes, err
		}
	}
	return processes, nil
}

// findListed describes the processes of a container that the kernel can list.
func findListed(list func() ([]int, error)) ([]proclist.Process, error) {
	pids, err := list()
	if err != nil {
		return nil, err
	}
	members, err := findAll(pids)
	if err != nil || len(members) == 0 {
		return members, err
	}
	// A pid may have passed to a stranger before it was looked up. One that is
	// still listed afterwards did not.
	pids, err = list()
	slices.Sort(pids)
	return slices.DeleteFunc(members, func(p proclist.Process) bool {
		_, listed := slices.BinarySearch(pids, p.PID)
		return !listed
	}), err
}

func isZombie(p proclist.Process) bool { return p.State == proclist.Zombie }
