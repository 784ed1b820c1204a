package proclist

import (
	"cmp"
	"slices"
	"sync"
)

// Table is a snapshot of the processes. It is safe for concurrent use.
type Table struct {
	byPID    []Process
	children func() map[int][]int // a parent's pid to indexes in byPID
}

func newTable(all []Process) *Table {
	slices.SortStableFunc(all, func(a, b Process) int { return cmp.Compare(a.PID, b.PID) })
	// NetBSD lists a process twice if it moves between kernel lists meanwhile.
	all = slices.CompactFunc(all, func(a, b Process) bool { return a.PID == b.PID })
	return &Table{byPID: all, children: sync.OnceValue(func() map[int][]int {
		children := make(map[int][]int)
		for i, p := range all {
			if p.Parent != p.PID {
				children[p.Parent] = append(children[p.Parent], i)
			}
		}
		return children
	})}
}

// All returns every process, in order of pid. The slice is the table's own and
// must not be changed.
func (t *Table) All() []Process { return t.byPID }

// Find returns the process that had the pid.
func (t *Table) Find(pid int) (Process, bool) {
	i, ok := slices.BinarySearchFunc(t.byPID, pid, func(p Process, pid int) int { return cmp.Compare(p.PID, pid) })
	if !ok {
		return Process{}, false
	}
	return t.byPID[i], true
}

// Children returns parent's children in order of pid, or none if parent is not
// in the table. A process older than parent is not its child: it names an
// earlier owner of the pid.
func (t *Table) Children(parent Process) []Process {
	listed, ok := t.Find(parent.PID)
	if !ok || !parent.matches(listed.ID) {
		return nil
	}
	start := max(parent.Start, listed.Start)
	var found []Process
	for _, i := range t.children()[parent.PID] {
		if child := t.byPID[i]; child.Start == 0 || child.Start >= start {
			found = append(found, child)
		}
	}
	return found
}

// Descendants returns everything below root, parents before their children.
func (t *Table) Descendants(root Process) []Process {
	found := t.Children(root)
	for i := 0; i < len(found); i++ {
		for _, child := range t.Children(found[i]) {
			// Stale links can form a loop. Each process has one parent, so
			// a loop that is reachable from root passes through root.
			if child.PID != root.PID {
				found = append(found, child)
			}
		}
	}
	return found
}
