//go:build linux || freebsd

package scope

import (
	"errors"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() { provide(Reaper, implementation{open: newSubreaper, check: kernel.CheckSubreaper}) }

// subreaper is the reaper strategy. This process adopts every orphan of the
// tree, so the tree is gone exactly when it has no children. It reaps only under
// the scope's lock, so a child's pid is safe to signal while that is held.
type subreaper struct {
	passive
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
		for holding := true; holding && kernel.AwaitAnyExit(); {
			r.scope.mu.Lock()
			holding = r.mayHold()
			r.scope.mu.Unlock()
		}
	}
}

// follow has a new root, and all that comes of it, reaped. It may linger to do that itself.
func (r *subreaper) follow(cmd *exec.Cmd) {
	exited := false
	if linger := r.scope.Linger; linger > 0 {
		_ = cmd.Process.WithHandle(func(pidfd uintptr) { exited = kernel.Linger(int(pidfd), linger) }) // it may have none
	}
	if exited && !r.mayHold() {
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

// mayHold reaps what has exited and reports whether any child is left.
func (r *subreaper) mayHold() bool {
	for {
		if pid, _, err := r.reap(-1); pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

func (r *subreaper) reap(pid int) (int, syscall.WaitStatus, error) {
	pid, status, err := kernel.Reap(pid)
	if root := r.scope.root(pid); root != nil && !root.reaped {
		root.reaped = true
		_ = root.cmd.Process.Release() // this cannot fail on Unix
		root.Finish(status, nil)
	}
	return pid, status, err
}

func (r *subreaper) held() []int {
	pids, _ := kernel.OwnChildren() // seeds reports the same failure
	return pids
}

func (r *subreaper) seeds(view) ([]proclist.Process, error) {
	if !r.mayHold() {
		return nil, nil
	}
	pids, err := kernel.OwnChildren()
	if err != nil {
		return nil, err
	}
	children, err := findAll(pids)
	stranded, strandedErr := kernel.Stranded()
	return append(children, stranded...), errors.Join(err, strandedErr)
}

// strike kills its children; theirs then become its own, and so on down. Where
// the kernel can kill them all at once, that only leaves them to be reaped.
func (r *subreaper) strike(v view, deadline time.Time) (killed []proclist.Process) {
	killed = strikeDescendants(0, func() ([]proclist.Process, error) { return r.seeds(v) })
	described := make(map[int]bool, len(v.killed))
	for _, p := range slices.Concat(v.killed, killed) {
		described[p.PID] = true
	}
	for time.Now().Before(deadline) {
		var struck []int
		for _, pid := range r.held() {
			if kernel.KillHeld(pid) == nil {
				struck = append(struck, pid)
			}
		}
		if len(struck) == 0 {
			break
		}
		_ = kernel.KillDescendants(0) // for those that came from a reaper inside the tree since
		// They are described while they die, and keep their pids until reaped.
		dead := make([]proclist.Process, len(struck))
		kernel.Each(len(struck), func(i int) {
			if described[struck[i]] {
				r.diesOfKill(struck[i], deadline)
			} else if p, err := proclist.Find(struck[i]); r.diesOfKill(struck[i], deadline) && err == nil {
				dead[i] = p
			}
		})
		killed = append(killed, slices.DeleteFunc(dead, func(p proclist.Process) bool { return p.PID == 0 })...)
	}
	return killed
}

// diesOfKill reaps a child and reports whether SIGKILL is what ended it: one
// that had been a zombie all along does not count as killed.
func (r *subreaper) diesOfKill(pid int, deadline time.Time) bool {
	var status syscall.WaitStatus
	return kernel.Poll(deadline, func() bool {
		var reaped int
		reaped, status, _ = r.reap(pid)
		return reaped != 0
	}) && status.Signal() == syscall.SIGKILL
}
