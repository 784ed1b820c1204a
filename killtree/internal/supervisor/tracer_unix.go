//go:build unix

package supervisor

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// clients holds those whose supervisors are not gone, since the command of one may
// trace the supervisor of another.
var clients clientSet

type clientSet struct {
	mu  sync.Mutex
	set map[*Client]bool
}

func (s *clientSet) add(c *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.set == nil {
		s.set = map[*Client]bool{}
	}
	s.set[c] = true
}

func (s *clientSet) remove(c *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.set, c)
}

func (s *clientSet) find(accept func(*Client) bool) *Client {
	s.mu.Lock()
	all := slices.Collect(maps.Keys(s.set))
	s.mu.Unlock()
	if i := slices.IndexFunc(all, accept); i >= 0 {
		return all[i]
	}
	return nil
}

// endTracer kills the supervisor's tracer, unless it is a stranger, and has the tree
// that it came from tell of that. It returns the tracer's pid and name.
func (c *Client) endTracer(pid int) (name string) {
	tracer, err := proclist.Find(pid)
	if err != nil {
		return fmt.Sprintf("pid %d", pid)
	}
	name = fmt.Sprintf("pid %d %q", pid, tracer.Name)
	culprit := c.clientOf(tracer)
	if culprit == nil {
		return name
	}
	// The lock keeps the tree from being reported on between the kill and the note.
	culprit.mu.Lock()
	defer culprit.mu.Unlock()
	if kernel.Signal(tracer.ID, syscall.SIGKILL) == nil {
		culprit.noteWarnings([]string{name + " traced a supervisor and held it up, so it was killed"})
		if !slices.ContainsFunc(culprit.roots, func(root proclist.ID) bool { return walk.Same(root, tracer.ID) }) {
			culprit.killedTracers = withMore(culprit.killedTracers, tracer)
		}
	}
	return name
}

// clientOf returns the client whose tree p is of, or nil for a stranger. An orphan
// that can only be from one of our trees, but does not show which, counts as c's.
func (c *Client) clientOf(p proclist.Process) *Client {
	adopted := false
	seen := map[int]bool{} // stale links can form a loop
	for child := p; !seen[child.PID] && !adopted; {
		seen[child.PID], adopted = true, child.Parent == os.Getpid()
		parent, err := proclist.Find(child.Parent)
		if err != nil {
			break
		}
		if found := clients.find(func(other *Client) bool { return walk.Same(other.id, parent.ID) }); found != nil {
			return found
		}
		child = parent
	}
	if found := clients.find(func(other *Client) bool { return scope.HasTag(p, other.Tag) }); found != nil {
		return found
	}
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if adopted && registry.adopting && registry.allOrphansAreFromSupervisors() {
		return c
	}
	return nil
}

// withMore adds to processes those of more that it lacks.
func withMore(processes []proclist.Process, more ...proclist.Process) []proclist.Process {
	for _, p := range more {
		if !slices.ContainsFunc(processes, func(other proclist.Process) bool { return walk.Same(other.ID, p.ID) }) {
			processes = append(processes, p)
		}
	}
	return processes
}
