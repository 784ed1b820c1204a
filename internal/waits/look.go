package waits

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// An observer reads the facts about one tree.
type observer struct {
	// described is the first part of tree, whose threads are read.
	tree, described []proclist.Process
	stepLimit       time.Duration
}

// readFirst reads the members, and returns the repeats that it has left unread.
func (o observer) readFirst(ctx context.Context, repeats Repeats) (members []process, unread Repeats) {
	members = o.readMembers(ctx, repeats.Has)
	if len(repeats) == 0 || !slices.ContainsFunc(members, process.mayCloseCycle) {
		return members, repeats
	}
	unread = repeats.onTimers()
	isDone := func(pid int) bool { return !repeats.Has(pid) || unread.Has(pid) }
	for i, p := range o.readMembers(ctx, isDone) {
		if !isDone(p.pid) {
			members[i] = p
		}
	}
	return members, unread
}

// readMembers reads the threads of each described process that is not to be skipped.
func (o observer) readMembers(ctx context.Context, skip func(pid int) bool) []process {
	members := gather(ctx, o.stepLimit, o.described, func(ctx context.Context, p proclist.Process) process {
		if skip(p.PID) {
			return process{}
		}
		read := readProcess(ctx, p)
		read.dir, _ = p.Dir()
		now, err := proclist.Find(p.PID)
		if err != nil || now.ID != p.ID {
			return process{} // it has gone, or its pid is another's
		}
		if now.State == proclist.Zombie {
			return process{zombie: true}
		}
		return read
	})
	for i, p := range o.described {
		members[i].pid = p.PID
	}
	return members
}

// readAround reads who else has the files that the members wait on.
func (o observer) readAround(ctx context.Context, members []process, unread Repeats) *facts {
	f := &facts{members: members, inTree: make(map[int]bool), wholeTree: len(o.tree) == len(members)}
	for _, p := range o.tree {
		f.inTree[p.PID] = true
	}
	if len(unread) > 0 && !slices.ContainsFunc(members, process.mayCloseCycle) {
		f.machine = o.tree // listing the machine would read all of a large tree again
		return f
	}
	f.machine = within(ctx, o.stepLimit, func() []proclist.Process {
		table, err := proclist.Snapshot()
		if err != nil {
			return nil
		}
		return slices.Clone(table.All())
	})
	if f.wholeMachine = f.machine != nil; !f.wholeMachine {
		f.machine = slices.Clone(o.tree)
	}
	wanted, locks := waitedOn(members)
	if len(wanted.objects) == 0 {
		return f
	}
	// If time runs out, the tree's own descriptors matter most.
	outside := func(p proclist.Process) int { return choose(f.inTree[p.PID], 0, 1) }
	slices.SortStableFunc(f.machine, func(a, b proclist.Process) int { return cmp.Compare(outside(a), outside(b)) })
	f.tables = gather(ctx, o.stepLimit, f.machine, func(ctx context.Context, p proclist.Process) fileTable {
		if p.State == proclist.Zombie {
			return fileTable{state: tableWhole}
		}
		return readFiles(ctx, p.PID, wanted)
	})
	for i, p := range f.machine {
		f.tables[i].pid = p.PID
	}
	f.sockets = readSockets(ctx, o.stepLimit, f.tables, f.inTree)
	if locks {
		f.listedLocks = within(ctx, o.stepLimit, readLocks)
	}
	return f
}

// waitedOn selects the files whose other holders matter, and reports whether any is to be locked.
func waitedOn(members []process) (wanted selection, locks bool) {
	wanted.objects = make(map[object]bool)
	for _, p := range members {
		for _, t := range p.threads {
			for _, file := range t.files {
				named := t.kind == model.WaitLock || file.kind == model.FileFIFO
				if file.object != (object{}) && (named || file.kind == model.FilePipe || file.kind == model.FileSocket) {
					wanted.objects[file.object], wanted.objects[cmp.Or(file.peer, file.object)] = true, true
					wanted.named, locks = wanted.named || named, locks || t.kind == model.WaitLock
				}
			}
		}
	}
	return wanted, locks
}

// readSockets describes the sockets in tables. Where the system lists them by network
// namespace, it reads those of the tree.
func readSockets(ctx context.Context, limit time.Duration, tables []fileTable, inTree map[int]bool) map[object]socket {
	var given []socket
	users := make(map[string]int)
	for _, table := range tables {
		undescribed := false
		for _, file := range table.files {
			if file.socket != nil {
				given = append(given, *file.socket)
			} else if file.kind == model.FileSocket {
				undescribed = true
			}
		}
		if undescribed && inTree[table.pid] {
			users[networkOf(table.pid)] = table.pid
		}
	}
	sockets := make(map[object]socket)
	for _, network := range append(gather(ctx, limit, slices.Collect(maps.Values(users)), readNetwork), given) {
		linkPeers(network)
		for _, s := range network {
			if s.object != (object{}) {
				sockets[s.object] = s
			}
		}
	}
	return sockets
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
