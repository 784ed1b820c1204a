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
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A mechanism implements one strategy for one scope. Its methods run under the
// scope's lock.
type mechanism interface {
	// beforeStart adjusts a command that is about to start. Its SysProcAttr and Env
	// are set, and are copies that the mechanism may change.
	beforeStart(cmd *exec.Cmd) error
	// finishStart releases what beforeStart took, whether the command has started or not.
	finishStart()
	// mayRetry reports whether a failure to start may have been the mechanism's own,
	// and has been put right.
	mayRetry(startErr error) bool
	// afterStart takes in a command that has just started. If it fails, the command
	// is killed.
	afterStart(cmd *exec.Cmd) error
	// rootAdded is called once the scope has recorded the command as a root.
	rootAdded(cmd *exec.Cmd)
	// seeds returns processes that the mechanism knows to belong to the tree.
	seeds(systemView) ([]proclist.Process, error)
	// noteMembers tells the mechanism of members that were found by any means.
	noteMembers(members []proclist.Process)
	// bulkKill kills what it can without a walk, and returns those processes. It
	// waits for them to die until the deadline at most, or leaves the waiting to a
	// reaper. It need not be thorough, since a walk follows. If it kills a parent
	// and its child at once, it must look them up first, as a parent that dies
	// inside wait may still reap the child.
	bulkKill(v systemView, deadline time.Time) []proclist.Process
	// mayHaveMembers reports whether the kernel says that a member is left. Unlike a
	// listing, this cannot miss a process that keeps changing its pid.
	mayHaveMembers() bool
	// hasEscapee is asked after a kill that could not be confirmed and named no survivor.
	// It reports whether a member is sure to be alive all the same.
	hasEscapee() bool
	// memberPIDs returns the members that the kernel knows of, even if the list of
	// processes hides them.
	memberPIDs() []int
	// takeWarnings returns, once, each reason why the mechanism may have missed a process.
	takeWarnings() []string
	// reset prepares the mechanism for an unrelated tree.
	reset()
	close() error
}

// noopMechanism is embedded to supply the methods that a mechanism does not need.
type noopMechanism struct{}

func (noopMechanism) beforeStart(*exec.Cmd) error                       { return nil }
func (noopMechanism) mayRetry(error) bool                               { return false }
func (noopMechanism) afterStart(*exec.Cmd) error                        { return nil }
func (noopMechanism) bulkKill(systemView, time.Time) []proclist.Process { return nil }
func (noopMechanism) rootAdded(*exec.Cmd)                               {}
func (noopMechanism) noteMembers([]proclist.Process)                    {}
func (noopMechanism) takeWarnings() []string                            { return nil }
func (noopMechanism) memberPIDs() []int                                 { return nil }
func (noopMechanism) mayHaveMembers() bool                              { return false }
func (noopMechanism) hasEscapee() bool                                  { return false }
func (noopMechanism) finishStart()                                      {}
func (noopMechanism) reset()                                            {}
func (noopMechanism) close() error                                      { return nil }

// A systemView is the state of the system that the mechanisms share during one search.
type systemView struct {
	// roots are the roots that still have their pid, alive or as zombies. Only a
	// group or session with one of these numbers is sure to be ours.
	roots []proclist.Process
	// firstStart is when the first root started. No older process can be a member.
	firstStart uint64
	// table takes one snapshot at most, and only if it is asked for.
	table func() (*proclist.Table, error)
	// killed holds the processes that earlier steps of a kill have already reported.
	killed []proclist.Process
}

// ownStart is this process's start time. It replaces a root's when NetBSD withholds that.
var ownStart = sync.OnceValue(func() uint64 {
	self, _ := proclist.Find(os.Getpid()) // at 0, nothing is too old
	return self.Start
})

func newSystemView(roots []proclist.ID) systemView {
	v := systemView{table: sync.OnceValues(proclist.Snapshot), firstStart: ownStart()}
	if len(roots) > 0 && roots[0].Start != 0 {
		v.firstStart = roots[0].Start
	}
	for _, id := range roots {
		if root, err := kernel.FindChild(id.PID); err == nil && walk.Same(root.ID, id) {
			root.ID = id
			v.roots = append(v.roots, root)
		}
	}
	return v
}

// findAll looks up the pids, and skips those that no longer exist.
func findAll(pids []int) ([]proclist.Process, error) {
	found, errs := make([]proclist.Process, len(pids)), make([]error, len(pids))
	kernel.ForEach(len(pids), func(i int) { found[i], errs[i] = kernel.FindChild(pids[i]) })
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

// findListed looks up the processes of a container that the kernel can list, such
// as a cgroup.
func findListed(list func() ([]int, error)) ([]proclist.Process, error) {
	pids, err := list()
	if err != nil {
		return nil, err
	}
	members, err := findAll(pids)
	if err != nil || len(members) == 0 {
		return members, err
	}
	// A pid may have been reused by an unrelated process before it was looked up. A
	// pid that is still listed afterwards was not.
	pids, err = list()
	slices.Sort(pids)
	return slices.DeleteFunc(members, func(p proclist.Process) bool {
		_, listed := slices.BinarySearch(pids, p.PID)
		return !listed
	}), err
}

func isZombie(p proclist.Process) bool { return p.State == proclist.Zombie }
