//go:build unix

package scope

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() { provide(Marker, implementation{open: newMarker}) }

// marker is the marker strategy. It recognises an orphan by the marks that it
// inherited, or by a session that a member of the tree founded.
type marker struct {
	passive
	markSearch
	tag string
	// serial differs for each tree, so that one which escaped is not laid at the
	// door of the next by its environment.
	serial int
	used   bool
	// noLimit says why there is no mark in a limit, on a system that allows one.
	// It is told once.
	noLimit []string
}

func newMarker(s *Scope) (mechanism, error) {
	m := &marker{tag: s.tag}
	m.reset()
	// The limit is this process's own and cannot be put back, so only a supervisor may set it.
	if s.host != InSupervisor {
		return m, nil
	}
	var err error
	if m.limit, err = limitMarkOf(os.Getpid(), s.tag); m.limit != nil {
		err = kernel.LowerMarkLimit(m.limit.value)
	}
	if err != nil {
		m.limit, m.noLimit = nil, []string{"strategy marker goes by session and environment alone: " + err.Error()}
	}
	return m, nil
}

// limitMarkOf returns the mark of a supervisor that starts with the caller's
// limits. It returns nil and no error on a system that has no such marks.
func limitMarkOf(supervisor int, tag string) (*limitMark, error) {
	inherited, err := kernel.MarkLimit(os.Getpid())
	if errors.Is(err, errors.ErrUnsupported) || kernel.LimitMark.Disabled() {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	mark, ok := newLimitMark(inherited, supervisor, tag)
	if !ok {
		return nil, fmt.Errorf("the hard limit on socket buffers, %d, leaves no room for a mark (lift it, or nest fewer runs)", inherited)
	}
	return &mark, nil
}

func (m *marker) reset() {
	m.serial++
	m.prefix, m.used = m.tag+"."+strconv.Itoa(m.serial)+".", false
	m.unread, m.stuckInExec = nil, nil
}

func (m *marker) prepare(cmd *exec.Cmd) error {
	cmd.Env, m.used = withMark(cmd.Env, m.prefix), true
	return nil
}

func (m *marker) seeds(v view) ([]proclist.Process, error) {
	if !m.used {
		return nil, nil
	}
	return m.find(v)
}

func (m *marker) takeWarnings() []string {
	warnings := slices.Concat(m.noLimit, m.describeUnread())
	m.noLimit, m.unread = nil, nil
	return warnings
}

// A markSearch looks through all processes for those of one tree.
type markSearch struct {
	marks
	// fromAbove says that the caller is the parent of the tree's supervisor.
	fromAbove bool
	// unread are the orphans that the last search could neither claim nor rule out.
	unread []unreadProcess
}

type unreadProcess struct {
	proclist.Process
	cause error
}

// find returns the roots and the processes that evidence ties to them.
func (s *markSearch) find(v view) ([]proclist.Process, error) {
	// A daemon that forks and exits during a search is in neither place when it
	// is looked for, so a search that met a vanishing process proves nothing.
	const searches = 3
	for search := 1; ; search++ {
		table, err := v.table()
		if err != nil {
			return v.roots, err
		}
		found, unsettled := s.searchTable(table, v)
		if !unsettled || search == searches {
			return append(found, v.roots...), nil
		}
		v.table = proclist.Snapshot
	}
}

func (s *markSearch) searchTable(table *proclist.Table, v view) (found []proclist.Process, unsettled bool) {
	sessions := map[int]bool{}
	for _, root := range v.roots {
		sessions[root.PID] = true // whether it leads one or not, no stranger can
	}
	var unproven []unreadProcess
	// Newest first, as near as pids tell: those are the likeliest to move on.
	for _, p := range slices.Backward(table.All()) {
		var marked bool
		var err error
		switch {
		case p.PID == os.Getpid():
			continue
		case sessions[p.Session]:
			marked = true
		case p.Start != 0 && p.Start < v.since:
			// On NetBSD a member looks this old if the clock was set back, so
			// what is cheap to read is read all the same.
			marked = s.inLimit(p)
		default:
			marked, err = s.foundOn(p)
		}
		if errors.Is(err, proclist.ErrGone) {
			unsettled, err = true, nil
		}
		if !marked {
			unproven = append(unproven, unreadProcess{p, err})
			continue
		}
		found = append(found, p)
		// Everything in a session descends from its founder. A session that a
		// marked process merely sits in may be a stranger's, or the caller's.
		if p.Session == p.PID {
			sessions[p.Session] = true
		}
	}
	s.unread = nil
	for _, p := range unproven {
		if sessions[p.Session] {
			found = append(found, p.Process)
		} else if p.cause != nil && s.mayBeOrphan(table, p.Process) && kernel.MaySignal(p.PID) {
			s.unread = append(s.unread, p)
		}
	}
	return found, unsettled
}

// mayBeOrphan reports whether p's parent could have adopted it from the tree:
// that takes init, or a reaper above the process that started the tree. Under any
// other parent, p is of the tree only if that parent is.
func (s *markSearch) mayBeOrphan(table *proclist.Table, p proclist.Process) bool {
	ancestor := os.Getppid()
	if s.fromAbove {
		ancestor = os.Getpid()
	}
	for range table.All() { // stale links can form a loop
		above, ok := table.Find(ancestor)
		if !ok || p.Parent == ancestor {
			break
		}
		ancestor = above.Parent
	}
	return p.Parent == ancestor || p.Parent == 1
}

func (s *markSearch) describeUnread() (warnings []string) {
	const mostNamed = 5
	for _, p := range s.unread[:min(mostNamed, len(s.unread))] {
		warnings = append(warnings, fmt.Sprintf("pid %d %q may be of the tree, but was left running because its marks cannot be read: %v",
			p.PID, p.Name, p.cause))
	}
	if more := len(s.unread) - mostNamed; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more processes were left running because their marks cannot be read", more))
	}
	return warnings
}
