//go:build linux || netbsd || freebsd

package shapes

import (
	"runtime"
	"slices"
	"testing"

	"github.com/atfrun/atfrun/proclist"
)

// TestShapesAreWhatTheySay asks the kernel, so that a shape cannot quietly
// become an easy one.
func TestShapesAreWhatTheySay(t *testing.T) {
	const size = 7
	// traitCounts counts the members, root aside, that have each property.
	type traitCounts struct{ depth, orphans, otherGroup, otherSession, stopped, noEnviron int }
	for name, want := range map[string]traitCounts{
		"wide":               {depth: 1},
		"deep":               {depth: 6},
		"bushy":              {depth: 2},
		"own-group":          {depth: 1, otherGroup: 6},
		"own-session":        {depth: 1, otherGroup: 6, otherSession: 6},
		"orphan":             {orphans: 6},
		"orphan-own-group":   {orphans: 6, otherGroup: 6},
		"daemon":             {orphans: 6, otherGroup: 6, otherSession: 6},
		"daemon-no-env":      {orphans: 6, otherGroup: 6, otherSession: 6, noEnviron: 6},
		"job-control":        {depth: 3, otherGroup: 6, otherSession: 6},
		"stopped":            {depth: 1, otherGroup: 6, otherSession: 6, stopped: 6},
		"subreaper":          {depth: 2, otherGroup: 6, otherSession: 6},
		"disguised":          {depth: 2, otherGroup: 6, otherSession: 6},
		"sibling":            {orphans: 6, otherGroup: 6, otherSession: 6},
		"vfork":              {depth: 3, otherGroup: 6, otherSession: 6},
		"spawned":            {orphans: 6, otherGroup: 6, otherSession: 6, noEnviron: 6},
		"low-limits":         {orphans: 6, otherGroup: 6, otherSession: 6, noEnviron: 6},
		"spawned-low-limits": {orphans: 6, otherGroup: 6, otherSession: 6, noEnviron: 6},
	} {
		t.Run(name, func(t *testing.T) {
			members := membersOf(t, Spec{Shape: name, Size: size})
			root, got := members[0], traitCounts{}
			count := func(n *int, has bool) {
				if has {
					*n++
				}
			}
			for _, p := range members[1:] {
				// FreeBSD gives the same error for an empty environment and for a few others.
				environ, err := p.Environ()
				depth := depthOf(p, members)
				got.depth = max(got.depth, depth)
				count(&got.orphans, depth < 0)
				count(&got.otherGroup, p.Group != root.Group)
				count(&got.otherSession, p.Session != root.Session)
				count(&got.stopped, p.State == proclist.Stopped)
				count(&got.noEnviron, len(environ) == 0 && (err == nil || want.noEnviron > 0))
				if p.Threads != 1 {
					t.Errorf("member %d has %d threads, want a bare fork", p.PID, p.Threads)
				}
			}
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

// needs skips a test unless the shape can be grown here, of bare forks.
func needs(t *testing.T, name string) {
	t.Helper()
	shape, err := Find(name)
	if err != nil {
		t.Fatal(err)
	}
	if err := shape.Check(); err != nil {
		t.Skip(err)
	}
	if !canFork {
		t.Skip("no bare forks on this architecture")
	}
}

func membersOf(t *testing.T, s Spec) []proclist.Process {
	t.Helper()
	needs(t, s.Shape)
	w, _ := growTree(t, s)
	var members []proclist.Process
	for _, pid := range w.PIDs() {
		p, err := proclist.Find(pid)
		if err != nil {
			t.Fatal(err)
		}
		members = append(members, p)
	}
	return members
}

// depthOf is -1 if no chain of parents leads to the root.
func depthOf(p proclist.Process, members []proclist.Process) int {
	depth := 0
	for ; p.PID != members[0].PID; depth++ {
		i := slices.IndexFunc(members, func(m proclist.Process) bool { return m.PID == p.Parent })
		if i < 0 {
			return -1
		}
		p = members[i]
	}
	return depth
}

func rootsChild(t *testing.T, shape string) proclist.Process {
	t.Helper()
	members := membersOf(t, Spec{Shape: shape, Size: 6})
	return members[slices.IndexFunc(members, func(p proclist.Process) bool { return p.Parent == members[0].PID })]
}

func TestAVforkParentIsBlocked(t *testing.T) {
	p := rootsChild(t, "vfork")
	eventually(t, "the parent sleeps in vfork", func() bool { return stateOf(p.PID) == proclist.Blocked })
}

func TestTheParentOfThreadsHasThem(t *testing.T) {
	// Besides those that fork: the main thread, the runtime's monitor, and the lifeline's watcher.
	if p := rootsChild(t, "threads"); p.Threads < spawningThreads+3 {
		t.Errorf("the parent has %d threads, too few for %d of them to have forked", p.Threads, spawningThreads)
	}
}

func TestEvenStoppedMembersEndByThemselves(t *testing.T) {
	needs(t, "stopped")
	t.Parallel()
	// FreeBSD's timer may never fire, as ensureExit explains, so there the root must wake them.
	leak := runtime.GOOS != "freebsd"
	w, _ := growTree(t, Spec{Shape: "stopped", Size: 3, Leak: leak, Lifetime: shortLife(t)})
	if _, err := w.WaitGone(testContext(t)); err != nil {
		t.Fatal(err)
	}
	if n, err := w.Survivors(); leak && err == nil {
		t.Errorf("Survivors() = %d, nil; want an error, since no killer deserves the credit", n)
	}
}

func TestStoppedMembersLeaveWhenTheWitnessDies(t *testing.T) {
	needs(t, "stopped")
	w, _ := growTree(t, Spec{Shape: "stopped", Size: 3, Lifetime: 2 * DefaultLifetime})
	closeIfOpen(&w.conn.lifeline) // all that the kernel does for a dead witness: nothing calls wakeStopped
	if _, err := w.WaitGone(testContext(t)); err != nil {
		t.Fatal(err)
	}
}
