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

func init() { registerStrategy(Marker, implementation{open: newMarker}) }

// marker is the marker strategy. It recognises an orphan by the marks that it
// inherited, or by a session that a member of the tree founded.
type marker struct {
	noopMechanism
	markSearch
	tag string
	// serial is part of the mark and differs for each tree, so that a process that
	// escaped one tree is not taken for a member of the next.
	serial int
	used   bool
	// noLimit says why there is no mark in a limit, on a system that allows one. It
	// is reported once, as a warning.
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
	m.unreadable, m.stuckInExec = nil, nil
}

func (m *marker) beforeStart(cmd *exec.Cmd) error {
	cmd.Env, m.used = withMark(cmd.Env, m.prefix), true
	return nil
}

func (m *marker) seeds(v systemView) ([]proclist.Process, error) {
	if !m.used {
		return nil, nil
	}
	return m.find(v)
}

func (m *marker) takeWarnings() []string {
	warnings := slices.Concat(m.noLimit, m.describeUnreadable())
	m.noLimit, m.unreadable = nil, nil
	return warnings
}

// A markSearch looks through all processes for those of one tree.
type markSearch struct {
	marks
	// callerOwnsSupervisor says that the caller is the parent of the tree's supervisor.
	callerOwnsSupervisor bool
	// unreadable holds the orphans whose marks the last search could not read.
	unreadable []unreadableProcess
}

type unreadableProcess struct {
	proclist.Process
	cause error
}

// find returns the roots, and the processes that a mark or a session ties to them.
func (s *markSearch) find(v systemView) ([]proclist.Process, error) {
	// A search can miss both a daemon that forks and exits meanwhile and its child,
	// so a search that saw a process vanish is repeated.
	const searches = 3
	for search := 1; ; search++ {
		table, err := v.table()
		if err != nil {
			return v.roots, err
		}
		found, sawExit := s.searchTable(table, v)
		if !sawExit || search == searches {
			return append(found, v.roots...), nil
		}
		v.table = proclist.Snapshot
	}
}

func (s *markSearch) searchTable(table *proclist.Table, v systemView) (found []proclist.Process, sawExit bool) {
	sessions := map[int]bool{}
	for _, root := range v.roots {
		sessions[root.PID] = true // no unrelated session can have this number
	}
	var unproven []unreadableProcess
	// Highest pids first: the newest processes are the likeliest to fork and exit.
	for _, p := range slices.Backward(table.All()) {
		var marked bool
		var err error
		switch {
		case p.PID == os.Getpid():
			continue
		case sessions[p.Session]:
			marked = true
		case p.Start != 0 && p.Start < v.firstStart:
			// On NetBSD a member looks this old if the clock was set back, so check the
			// limit, which is cheap to read.
			marked = s.inLimit(p)
		default:
			marked, err = s.foundOn(p)
		}
		if errors.Is(err, proclist.ErrGone) {
			sawExit, err = true, nil
		}
		if !marked {
			unproven = append(unproven, unreadableProcess{p, err})
			continue
		}
		found = append(found, p)
		// Everything in a session descends from its leader, so a marked leader proves
		// the whole session. A session that a marked process only belongs to may be
		// unrelated, or the caller's.
		if p.Session == p.PID {
			sessions[p.Session] = true
		}
	}
	s.unreadable = nil
	for _, p := range unproven {
		if sessions[p.Session] {
			found = append(found, p.Process)
		} else if p.cause != nil && s.mayBeOrphan(table, p.Process) && kernel.MaySignal(p.PID) {
			s.unreadable = append(s.unreadable, p)
		}
	}
	return found, sawExit
}

// mayBeOrphan reports whether p's parent could have adopted it from the tree:
// that takes init, or a reaper above the process that started the tree. Under any
// other parent, p is of the tree only if that parent is.
func (s *markSearch) mayBeOrphan(table *proclist.Table, p proclist.Process) bool {
	ancestor := os.Getppid()
	if s.callerOwnsSupervisor {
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

func (s *markSearch) describeUnreadable() (warnings []string) {
	const maxNamed = 5
	for _, p := range s.unreadable[:min(maxNamed, len(s.unreadable))] {
		warnings = append(warnings, fmt.Sprintf("pid %d %q may be of the tree, but was left running because its marks cannot be read: %v",
			p.PID, p.Name, p.cause))
	}
	if more := len(s.unreadable) - maxNamed; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more processes were left running because their marks cannot be read", more))
	}
	return warnings
}
