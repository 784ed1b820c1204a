//go:build unix

package scope

import (
	"errors"
	"fmt"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

const trappedCause = "asked to be traced (PTRACE_TRACEME) and stopped, so it was killed; run it under a debugger"

// awaitRoot finishes a root that no reaper waits for.
func (s *Scope) awaitRoot(root *ownRoot) {
	if s.host == InOwner { // which may have asked to be the tracer
		root.Finish(kernel.AwaitExit(root.PID))
		return
	}
	status, err := kernel.AwaitRoot(root.PID, func(thread int) { s.killTrapped(kernel.ProcessOf(thread), root) })
	root.Finish(status, errors.Join(err, root.killedFor))
}

// killTrapped kills an unreaped child that has made this process its tracer and has
// stopped. Nothing would ever resume it. Only the goroutine that may finish root
// can call it; root is nil, or another process, if the child is not one.
func (s *Scope) killTrapped(pid int, root *ownRoot) {
	p, _ := proclist.Find(pid) // its pid will do for a name
	if kernel.KillByPID(pid) != nil {
		return // the kill of the tree names it
	}
	if root != nil && root.PID == pid && !root.Exited() {
		root.killedFor = errors.New("it " + trappedCause)
	}
	s.warn(fmt.Sprintf("pid %d %q %s", pid, p.Name, trappedCause))
}
