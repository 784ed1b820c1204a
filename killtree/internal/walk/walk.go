// Package walk finds, freezes and kills a process tree by its parent links.
//
// The textbook walk (SIGSTOP, list the children, recurse) loses processes,
// because a stop is only a request and a fork that is under way outlives it.
// This one waits to see each stop before it lists, goes over the tree again
// until a whole pass finds nothing changed, and only then kills, from the
// leaves up: killing a parent first can make the kernel thaw its children.
//
// It is written once, over [Kernel], for every system and for the simulated
// kernel of its tests.
package walk

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/proclist"
)

// A Kernel is what a walk needs of the system.
type Kernel interface {
	// Open gets a handle on whichever process has the pid, then looks it up.
	Open(pid int) (Handle, proclist.Process, error)
	// Children returns the pids that name one of parents as their parent. A kernel
	// that must read its whole table for that adds their descendants, parents first.
	// The pids are only candidates: the walk checks each.
	Children(parents []proclist.Process) ([]int, error)
	// ForEach calls do with every number below n, perhaps several at once. The walk
	// uses it for Open, and for Refresh on different handles.
	ForEach(n int, do func(i int))
	Now() time.Time
	Pause(time.Duration)
}

// A Handle reaches one process, and never a later owner of its pid: once the
// process is gone, its methods return [proclist.ErrGone].
type Handle interface {
	Refresh() (proclist.Process, error)
	// Stop asks the process to stop, and may be repeated. One Resume undoes it.
	Stop() error
	Resume() error
	Kill() error
	// Await reports whether the process has exited by the deadline.
	Await(deadline time.Time) bool
	Close()
}

// Seeds returns processes that are known to belong to the tree, where the walk
// begins. It is called again on each pass. It should include zombies: a new one
// shows that the tree is still changing, and may be the only trace of a process
// that keeps changing its pid.
type Seeds func() ([]proclist.Process, error)

// Same reports whether two IDs may name one process. NetBSD withholds the start
// time during an exec and an exit, which is no evidence of a different process.
func Same(a, b proclist.ID) bool {
	return a.PID == b.PID && (a.Start == b.Start || a.Start == 0 || b.Start == 0)
}

// Reach says whether the descendants of the seeds belong to the tree too.
type Reach bool

// The values of Reach.
const (
	SeedsOnly   Reach = false
	Descendants Reach = true
)

// A Walk holds handles on the processes of one tree. It ends with Kill or Thaw,
// either of which releases them all.
type Walk struct {
	kernel Kernel
	seeds  Seeds
	reach  Reach

	members []*member
	// byPID has the members not yet seen to exit.
	byPID map[int]*member
	// seen also has the zombies, so that each counts as a change only once.
	seen map[proclist.ID]bool
	// killing says that no member will be thawed.
	killing bool
	// changed says that this pass met something that the last one did not.
	changed bool
	// err is the first failure to list. The walk goes on with what it has.
	err error
}

type member struct {
	proclist.Process
	handle Handle
	// initialState is the process's state before the walk stopped it.
	initialState proclist.State
	phase        phase
	// childless says that the process had no children while frozen. Until it runs
	// again it can neither fork nor adopt, so its children need not be listed again.
	childless bool
	// stopRequestedAt is when the process was told to stop; zero if it never was.
	stopRequestedAt time.Time
}

type phase uint8

const (
	stopping    phase = iota // not yet seen to stop
	frozen                   // seen stopped
	unstoppable              // will not stop, or may not be told to
	exited
)

// New returns a walk that holds nothing yet.
func New(kernel Kernel, seeds Seeds, reach Reach) *Walk {
	return &Walk{kernel: kernel, seeds: seeds, reach: reach, byPID: map[int]*member{}, seen: map[proclist.ID]bool{}}
}

// List returns the live processes of a tree, parents first, and signals none. The older
// come first too, so that a command precedes its orphans even where pids are random.
func List(kernel Kernel, seeds Seeds, reach Reach) ([]proclist.Process, error) {
	w := New(kernel, seeds, reach)
	defer w.release()
	for level := w.addSeeds(); len(level) > 0; {
		level = w.addChildren(level)
	}
	slices.SortStableFunc(w.members, func(a, b *member) int { return cmp.Compare(a.Start, b.Start) })
	return w.Processes(), w.err
}

// Processes returns the live members, parents first, each in the state that it
// was found in.
func (w *Walk) Processes() []proclist.Process {
	var processes []proclist.Process
	for _, m := range w.parentsFirst() {
		processes = append(processes, m.asFound())
	}
	return processes
}

func (m *member) asFound() proclist.Process {
	p := m.Process
	p.State = m.initialState
	return p
}

// addSeeds returns the seeds that were not members yet.
func (w *Walk) addSeeds() []*member {
	seeds, err := w.seeds()
	w.recordError(err)
	var added []*member
	for _, seed := range seeds {
		if w.knows(seed.ID) {
			continue
		}
		m, err := w.open(seed.PID)
		if w.recordError(err); m != nil && !Same(m.ID, seed.ID) {
			m.handle.Close()
			m = nil
		}
		if m == nil {
			w.seen[seed.ID], w.changed = true, true
		} else if w.add(m) {
			added = append(added, m)
		}
	}
	return added
}

// addChildren returns the children of parents that were not members yet.
func (w *Walk) addChildren(parents []*member) []*member {
	if w.reach == SeedsOnly {
		return nil
	}
	var added []*member
	// A parent link is only a pid. It names our member only if the member still has
	// that pid after the link was read; otherwise this may be the child of an
	// unrelated process that reused the pid.
	confirmed := map[*member]bool{}
	for _, child := range w.openChildren(parents) {
		parent := w.byPID[child.Parent]
		if parent != nil && !confirmed[parent] {
			confirmed[parent] = len(w.refresh(parent)) > 0
		}
		if !confirmed[parent] || child.Start != 0 && child.Start < parent.Start {
			child.handle.Close()
		} else if w.add(child) {
			added = append(added, child)
		}
	}
	return added
}

func (w *Walk) openChildren(parents []*member) []*member {
	live := make([]proclist.Process, 0, len(parents))
	for _, parent := range parents {
		if parent.phase != exited && !parent.childless {
			live = append(live, parent.Process)
		}
	}
	if len(live) == 0 {
		return nil
	}
	pids, err := w.kernel.Children(live)
	w.recordError(err)
	if len(pids) == 0 && err == nil {
		for _, parent := range parents {
			parent.childless = parent.phase == frozen
		}
	}
	pids = slices.DeleteFunc(pids, func(pid int) bool { return w.byPID[pid] != nil })
	children, errs := make([]*member, len(pids)), make([]error, len(pids))
	w.kernel.ForEach(len(pids), func(i int) { children[i], errs[i] = w.open(pids[i]) })
	for _, err := range errs {
		w.recordError(err)
	}
	return slices.DeleteFunc(children, func(m *member) bool { return m == nil })
}

func (w *Walk) open(pid int) (*member, error) {
	handle, process, err := w.kernel.Open(pid)
	if err != nil {
		return nil, err
	}
	return &member{Process: process, handle: handle, initialState: process.State}, nil
}

// knows reports whether the walk has met the process before.
func (w *Walk) knows(id proclist.ID) bool {
	m := w.byPID[id.PID]
	return w.seen[id] || m != nil && Same(m.ID, id)
}

// add makes m a member if it is new and alive, and otherwise closes its handle.
func (w *Walk) add(m *member) bool {
	isNew := !w.knows(m.ID)
	w.seen[m.ID] = true
	w.changed = w.changed || isNew
	if !isNew || m.State == proclist.Zombie {
		m.handle.Close()
		return false
	}
	w.members = append(w.members, m)
	w.byPID[m.PID] = m
	return true
}

// refresh looks the members up again, and returns those that are known to be alive.
func (w *Walk) refresh(members ...*member) (alive []*member) {
	processes, errs := make([]proclist.Process, len(members)), make([]error, len(members))
	w.kernel.ForEach(len(members), func(i int) { processes[i], errs[i] = members[i].handle.Refresh() })
	for i, m := range members {
		switch err := errs[i]; {
		case err == nil && processes[i].State != proclist.Zombie:
			m.Process, alive = processes[i], append(alive, m)
		case err == nil || errors.Is(err, proclist.ErrGone):
			w.drop(m)
		default:
			w.recordError(err)
		}
	}
	return alive
}

// drop forgets a member that has exited. Its children have a new parent now.
func (w *Walk) drop(m *member) {
	m.phase, w.changed = exited, true
	if w.byPID[m.PID] == m {
		delete(w.byPID, m.PID)
	}
}

func (w *Walk) recordError(err error) {
	if w.err == nil && !errors.Is(err, proclist.ErrGone) {
		w.err = err
	}
}

// parentsFirst puts each live member after its parent. The order in which they
// were added will not do, since seeds come in any order.
func (w *Walk) parentsFirst() []*member {
	order := make([]*member, 0, len(w.byPID))
	below := map[*member][]*member{}
	// Members are in the order that they were met, so a parent that was met
	// later is the only reason to hold one back.
	placed := make(map[*member]bool, len(w.byPID))
	place := func(m *member) {
		next := len(order)
		for order = append(order, m); next < len(order); next++ {
			placed[order[next]] = true
			order = append(order, below[order[next]]...)
			delete(below, order[next])
		}
	}
	for _, m := range w.members {
		if parent := w.byPID[m.Parent]; m.phase == exited {
			continue
		} else if parent == nil || placed[parent] {
			place(m)
		} else {
			below[parent] = append(below[parent], m)
		}
	}
	// Stale parent links can form a cycle, and nothing may be left out.
	for _, m := range w.members {
		if m.phase != exited && !placed[m] {
			order = append(order, m)
		}
	}
	return order
}

func (w *Walk) release() {
	for _, m := range w.members {
		m.handle.Close()
	}
	w.members = nil
	clear(w.byPID)
}
