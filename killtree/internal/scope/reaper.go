//go:build linux || freebsd

package scope

import (
	"errors"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

func init() {
	registerStrategy(Reaper, implementation{open: newSubreaper, check: kernel.CheckSubreaper})
}

// subreaper is the reaper strategy. This process adopts every orphan of the
// tree, so the tree is gone exactly when it has no children. It reaps only under
// the scope's lock, so a child's pid is safe to signal while that is held.
type subreaper struct {
	noopMechanism
	scope *Scope
	// started wakes the watcher, which has nothing to wait for between trees.
	started chan struct{}
}

func newSubreaper(s *Scope) (mechanism, error) {
	if err := kernel.BecomeSubreaper(); err != nil {
		return nil, err
	}
	r := &subreaper{scope: s, started: make(chan struct{}, 1)}
	go r.watch()
	return r, nil
}

// watch reaps orphans as they die, as init would: a script that polls for a
// daemon's end with `kill -0` would otherwise see its zombie for ever.
func (r *subreaper) watch() {
	for range r.started {
		for hasMembers := true; hasMembers && kernel.AwaitAnyExit(); {
			r.scope.mu.Lock()
			hasMembers = r.mayHaveMembers()
			r.scope.mu.Unlock()
		}
	}
}

// rootAdded wakes the watcher to reap the new root and its descendants. With
// QuickWait it first waits briefly, and reaps a short command itself.
func (r *subreaper) rootAdded(cmd *exec.Cmd) {
	exited := false
	if quickWait := r.scope.QuickWait; quickWait > 0 {
		_ = cmd.Process.WithHandle(func(pidfd uintptr) { exited = kernel.QuickWait(int(pidfd), quickWait) }) // it may have none
	}
	if exited && !r.mayHaveMembers() {
		return
	}
	select {
	case r.started <- struct{}{}:
	default:
	}
}

func (r *subreaper) close() error {
	close(r.started)
	return nil
}

// mayHaveMembers reaps what has exited and reports whether any child is left.
func (r *subreaper) mayHaveMembers() bool {
	for {
		if pid, _, err := r.reap(-1); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

func (r *subreaper) reap(pid int) (int, syscall.WaitStatus, error) {
	pid, status, err := kernel.Reap(pid, &r.scope.account)
	if pid > 0 && kernel.Trapped(status) {
		r.endTrapped(kernel.ProcessOf(pid))
	} else if root := r.scope.root(pid); root != nil && !root.reaped {
		root.reaped = true
		_ = root.cmd.Process.Release() // this cannot fail on Unix
		root.Finish(status, root.killedFor)
	}
	return pid, status, err
}

// endTrapped leaves a child alone for as long as the tree is frozen. The freeze may
// be what stopped it, and it must be there to be named as a leak.
func (r *subreaper) endTrapped(pid int) {
	s := r.scope
	if s.frozen == nil {
		s.killTrapped(pid, s.root(pid))
	} else if p, err := proclist.Find(pid); err == nil {
		s.afterThaw = append(s.afterThaw, func() {
			if !kernel.Exited(p.ID) {
				s.killTrapped(pid, s.root(pid))
			}
		})
	}
}

func (r *subreaper) memberPIDs() []int {
	pids, _ := kernel.OwnChildren() // seeds reports the same failure
	return pids
}

func (r *subreaper) seeds(systemView) ([]proclist.Process, error) {
	if !r.mayHaveMembers() {
		return nil, nil
	}
	pids, err := kernel.OwnChildren()
	if err != nil {
		return nil, err
	}
	children, err := findAll(pids)
	belowZombies, zombiesErr := kernel.ChildrenOfZombies()
	return append(children, belowZombies...), errors.Join(err, zombiesErr)
}

// bulkKill kills this process's children. Their children then become its own and
// are killed in turn. Where the kernel can kill all descendants at once, the loop
// only has to reap them.
//
// Each round waits for one level to exit, which is slow for a long chain. So whatever is
// left after a few rounds is signalled without waiting.
func (r *subreaper) bulkKill(v systemView, deadline time.Time) (killed []proclist.Process) {
	const roundsBeforeDescent = 8
	seeds := func() ([]proclist.Process, error) { return r.seeds(v) }
	killed = bulkKillDescendants(0, seeds)
	described := make(map[int]bool, len(v.killed))
	for _, p := range slices.Concat(v.killed, killed) {
		described[p.PID] = true
	}
	allAreSignalled := len(described) > 0
	for round := 0; time.Now().Before(deadline); round++ {
		if round == roundsBeforeDescent && !allAreSignalled {
			for _, p := range walk.KillAsFound(kernel.New(), seeds, deadline) {
				killed, described[p.PID] = append(killed, p), true
			}
		}
		var signalled []int
		for _, pid := range r.memberPIDs() {
			if kernel.KillByPID(pid) == nil {
				signalled = append(signalled, pid)
			}
		}
		if len(signalled) == 0 {
			break
		}
		_ = kernel.KillDescendants(0) // for those that came from a reaper inside the tree since
		// They can be looked up while they die, since they keep their pids until reaped.
		dead := make([]proclist.Process, len(signalled))
		kernel.ForEach(len(signalled), func(i int) {
			if described[signalled[i]] {
				r.reapKilled(signalled[i], deadline)
			} else if p, err := kernel.FindChild(signalled[i]); r.reapKilled(signalled[i], deadline) && err == nil {
				p.State = proclist.Unknown // it was alive until the kill, whatever it has become since
				dead[i] = p
			}
		})
		killed = append(killed, slices.DeleteFunc(dead, func(p proclist.Process) bool { return p.PID == 0 })...)
	}
	return killed
}

// reapKilled reaps a child and reports whether SIGKILL is what ended it: one
// that had been a zombie all along does not count as killed.
func (r *subreaper) reapKilled(pid int, deadline time.Time) bool {
	var status syscall.WaitStatus
	return kernel.Poll(deadline, func() bool {
		var reaped int
		reaped, status, _ = r.reap(pid)
		return reaped != 0 && !kernel.Trapped(status)
	}) && status.Signal() == syscall.SIGKILL
}
