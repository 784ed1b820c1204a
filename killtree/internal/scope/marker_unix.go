//go:build unix

package scope

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() { registerStrategy(Marker, implementation{open: newMarker, lacks: markerLacks}) }

// marker is the marker strategy. It recognises an orphan by the marks that it
// inherited, by its lineage, or by a session that a member of the tree founded.
type marker struct {
	noopMechanism
	markSearch
	tag string
	// serial is part of the mark and differs for each tree, so that a process that
	// escaped one tree is not taken for a member of the next.
	serial int
	used   bool
	// warnings tell of marks that the marker has had to go without. Each is reported once.
	warnings []string
	// stopLineage is set with lineage, and releasePipe during a start.
	stopLineage, releasePipe func()
}

func newMarker(s *Scope) (mechanism, error) {
	m := &marker{tag: s.tag}
	m.reset()
	err := kernel.CheckLineage()
	if err == nil {
		m.lineage, m.stopLineage, err = kernel.OpenLineage()
	}
	m.goWithout(kernel.Lineage, "unique ids", err)
	// The other marks are this whole process's, and reach every child that it starts.
	if s.host != InSupervisor {
		return m, nil
	}
	if wantsDescriptor(s.strategy) && !kernel.Descriptor.Disabled() {
		list, err := kernel.PipeLister()
		m.goWithout(kernel.Holders, "a search for the holders of its descriptor", err)
		m.pipes = &evidence.Pipes{List: list}
	}
	if m.limit, err = limitMarkOf(os.Getpid(), s.tag); m.limit != nil {
		err = kernel.LowerMarkLimit(m.limit.value)
	}
	if err != nil {
		m.limit = nil
		m.goWithout(kernel.LimitMark, "its mark in a limit", err)
	}
	return m, nil
}

// goWithout warns of a part that this system has and that the user has not turned off.
// markerLacks is not enough, since a check can pass in the owner and fail in its supervisor.
func (m *marker) goWithout(facility kernel.Facility, part string, err error) {
	if err != nil && !errors.Is(err, errors.ErrUnsupported) && !facility.Disabled() {
		m.warnings = append(m.warnings, fmt.Sprintf("strategy marker goes without %s: %v", part, err))
	}
}

func markerLacks(in Strategy, noSupervisor error) (parts []string) {
	note := func(part string, err error) {
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			parts = append(parts, fmt.Sprintf("%s (%v)", part, err))
		}
	}
	note("unique ids", kernel.CheckLineage())
	if !wantsDescriptor(in) {
		return parts
	}
	if err := cmp.Or(noSupervisor, kernel.Descriptor.Check()); err != nil {
		note("an inherited descriptor", err)
	} else {
		_, err := kernel.PipeLister()
		note("a search for the holders of its descriptor", err)
	}
	return parts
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
	if m.pipes != nil {
		m.pipes.Reset()
	}
	if m.lineage != nil {
		m.lineage.Reset()
	}
}

func (m *marker) close() error {
	if m.reset(); m.lineage != nil {
		m.stopLineage()
	}
	return nil
}

func (m *marker) beforeStart(cmd *exec.Cmd) error {
	cmd.Env, m.used = withMark(cmd.Env, m.prefix), true
	if m.pipes != nil {
		var err error
		if m.releasePipe, err = inheritPipe(cmd, m.pipes); err != nil {
			m.warnings = append(m.warnings, "strategy marker cannot find this tree by an inherited descriptor: "+err.Error())
		}
	}
	return nil
}

func (m *marker) finishStart() {
	if m.releasePipe != nil {
		m.releasePipe()
		m.releasePipe = nil
	}
}

func (m *marker) rootAdded(cmd *exec.Cmd) {
	if m.lineage != nil {
		m.lineage.AddRoot(cmd.Process.Pid)
	}
}

func (m *marker) mayHaveMembers() bool { return m.pipes != nil && m.pipes.Held() }
func (m *marker) hasEscapee() bool     { return m.mayHaveMembers() }

func (m *marker) seeds(v systemView) ([]proclist.Process, error) {
	if !m.used {
		return nil, nil
	}
	return m.find(v)
}

func (m *marker) takeWarnings() []string {
	warnings := slices.Concat(m.warnings, m.describeUnreadable())
	m.warnings, m.unreadable = nil, nil
	return warnings
}

// A markSearch looks through all processes for those of one tree.
type markSearch struct {
	marks
	// pipes and lineage are nil if the tree goes without them.
	pipes   *evidence.Pipes
	lineage *evidence.Lineage
	// callerOwnsSupervisor says that the caller is the parent of the tree's supervisor.
	callerOwnsSupervisor bool
	// unreadable holds the orphans whose marks the last search could not read.
	unreadable []evidence.Unreadable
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
	result := evidence.Search{
		Roots: v.roots, FirstStart: v.firstStart, Self: os.Getpid(),
		Marked: s.foundOn, Exists: kernel.Exists, Pipes: s.pipes, Lineage: s.lineage,
	}.Among(table.All())
	s.unreadable = slices.DeleteFunc(result.Unreadable, func(p evidence.Unreadable) bool {
		return !s.mayBeOrphan(table, p.Process) || !kernel.MaySignal(p.PID)
	})
	return result.Members, result.SawExit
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
			p.PID, p.Name, p.Cause))
	}
	if more := len(s.unreadable) - maxNamed; more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more processes were left running because their marks cannot be read", more))
	}
	return warnings
}
