package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/atfrun/atfrun/proclist"
)

// A Lineage knows a tree by the unique ids and versions of its members. A process that
// names one of those as its parent's is a member too, whatever it has dropped and even
// if that parent is long gone. Each link reaches one generation, so a process that
// lived and was reaped between two looks breaks the chain.
//
// Its methods are safe for concurrent use.
type Lineage struct {
	info  ProcInfo
	watch func(pid int)

	mu sync.Mutex
	// members holds, by unique id, the look in which each was last seen.
	members map[uint64]int
	// versions holds the unique id of the member that had each.
	versions map[uint32]uint64
	// first is the lowest unique id of a member.
	first uint64
	// older holds the pids that the last look found to be older than every member.
	older map[int]bool
	looks int
}

// forgetAfter is for how many looks a member that has gone is remembered at least. Its
// children name it, and the next look or two find all of those.
const forgetAfter = 1000

// NewLineage returns a lineage with no members. It calls watch for each new member, to ask
// for a call of [Lineage.Follow] each time that the process forks or execs.
func NewLineage(info ProcInfo, watch func(pid int)) *Lineage {
	l := &Lineage{info: info, watch: watch}
	l.Reset()
	return l
}

// Reset forgets the tree.
func (l *Lineage) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.members, l.versions, l.older = map[uint64]int{}, map[uint32]uint64{}, nil
}

// AddRoot takes in an unreaped child of the caller, and what that has started so far.
func (l *Lineage) AddRoot(pid int) {
	l.mu.Lock()
	if root, err := l.info.idsOf(pid); err == nil { // a search tries again
		l.record(pid, root)
	}
	l.mu.Unlock()
	l.Follow()
}

// Follow looks for new members and new versions. To be cheap, it does not read a pid again
// that an older process had at the last look. So it overlooks a member that has been given
// such a pid since, until the next search.
func (l *Lineage) Follow() {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A new member may have forked before it was watched. The limit is for a tree that
	// never stops growing, whose forks call Follow again anyway.
	for round, grew := 0, len(l.members) > 0; grew && round < 4; round++ {
		pids, err := l.info.pids()
		if err != nil {
			return // a search has its own list
		}
		grew = l.look(pids, l.older).grew
	}
}

// find takes in the processes that are known to be members, and then looks at all.
func (l *Lineage) find(known, all []proclist.Process, exists func(proclist.ID) bool) sighting {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range known {
		if read, err := l.info.idsOf(p.PID); err == nil && (l.has(read) || exists(p.ID)) {
			l.record(p.PID, read)
		}
	}
	pids := make([]int, len(all))
	for i, p := range all {
		pids[i] = p.PID
	}
	return l.look(pids, nil)
}

// A sighting is what one look found, by pid.
type sighting struct {
	members  map[int]bool
	failures map[int]error
	grew     bool
}

// look reads the ids of the processes, but for those that are known to be older.
func (l *Lineage) look(pids []int, knownOlder map[int]bool) sighting {
	type candidate struct {
		pid int
		ids
	}
	var candidates []candidate
	seen := sighting{members: map[int]bool{}, failures: map[int]error{}}
	older := make(map[int]bool, len(l.older))
	for _, pid := range pids {
		if knownOlder[pid] {
			older[pid] = true
			continue
		}
		switch read, err := l.info.idsOf(pid); {
		case errors.Is(err, proclist.ErrGone):
		case err != nil:
			seen.failures[pid] = err
		case read.unique < l.first:
			older[pid] = true
		default:
			candidates = append(candidates, candidate{pid, read})
		}
	}
	l.older = older
	l.looks++
	// In order of birth, so that one pass takes in every generation.
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.unique, b.unique) })
	for _, c := range candidates {
		if known := l.has(c.ids); known || l.hasParentOf(c.ids) {
			l.record(c.pid, c.ids)
			seen.members[c.pid], seen.grew = true, seen.grew || !known
		}
	}
	if l.looks%forgetAfter == 0 {
		l.forgetTheLongGone()
	}
	return seen
}

func (l *Lineage) has(process ids) bool {
	_, ok := l.members[process.unique]
	return ok
}

func (l *Lineage) hasParentOf(child ids) bool {
	// A debugger becomes the parent of what it attaches to, and an exec then records that.
	if _, ok := l.members[child.parentUnique]; ok && child.parentUnique < child.unique {
		return true
	}
	_, ok := l.versions[child.parentVersion]
	return ok && child.parentVersion != 0
}

func (l *Lineage) record(pid int, member ids) {
	if len(l.members) == 0 || member.unique < l.first {
		l.first, l.older = member.unique, nil
	}
	if !l.has(member) {
		l.watch(pid)
	}
	l.members[member.unique], l.versions[member.version] = l.looks, member.unique
}

// forgetTheLongGone keeps a tree that forks for hours from using up memory.
func (l *Lineage) forgetTheLongGone() {
	maps.DeleteFunc(l.members, func(_ uint64, lastSeen int) bool { return lastSeen < l.looks-forgetAfter })
	maps.DeleteFunc(l.versions, func(_ uint32, unique uint64) bool { return !l.has(ids{unique: unique}) })
}

// CheckLineage returns why a [Lineage] must not be trusted, going by what the kernel
// says of the caller and its parent. The flavor that gives ids is private to Apple.
func (info ProcInfo) CheckLineage(self, parent int) error {
	own, err := info.idsOf(self)
	if err != nil {
		return err
	}
	parents, err := info.idsOf(parent)
	if err != nil {
		return err
	}
	pids, err := info.pids()
	if err != nil {
		return err
	}
	isBefore := func(a, b uint32) bool { return int32(a-b) < 0 } // versions wrap
	const launchd = 1                                            // an orphan names a parent that it no longer has
	switch {
	case !slices.Contains(pids, self):
		return errors.New("proc_info does not list our own pid")
	case own.parentUnique == 0 || own.parentUnique >= own.unique || parents.unique >= own.unique ||
		parent != launchd && own.parentUnique != parents.unique:
		return fmt.Errorf("proc_info gives our own id as %d, and our parent's as %d and as %d", own.unique, own.parentUnique, parents.unique)
	case own.version == parents.version || own.parentVersion != 0 &&
		(!isBefore(own.parentVersion, own.version) || parent != launchd && isBefore(parents.version, own.parentVersion)):
		return fmt.Errorf("proc_info gives our own version as %d, and our parent's as %d and as %d", own.version, own.parentVersion, parents.version)
	}
	return nil
}
