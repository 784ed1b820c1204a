package waits

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// These limits are on what is kept in the model.
const (
	maxWaits   = 8 // of a process
	maxFiles   = 8 // of a wait
	maxParties = 6
)

// resolved is facts with the indexes that say who is at the other end of a wait.
type resolved struct {
	*facts
	names    map[int]string
	children map[int][]proclist.Process
	tracees  map[int][]int
	// ownerOf gives the process of each thread that was read.
	ownerOf map[int]int
	holders map[end][]int
	locks   map[object][]heldLock
}

// An end is the descriptors of an object that are open in one direction.
type end struct {
	object object
	writes bool
}

// A heldLock is a lock with the processes of which any could release it.
type heldLock struct {
	lock
	holders []int
}

func resolve(f *facts) *resolved {
	r := &resolved{
		facts: f, names: make(map[int]string), children: make(map[int][]proclist.Process), tracees: make(map[int][]int),
		ownerOf: make(map[int]int), holders: make(map[end][]int), locks: make(map[object][]heldLock),
	}
	for _, p := range f.machine {
		r.names[p.PID] = p.Name
		if p.State != proclist.Zombie {
			r.children[p.Parent] = append(r.children[p.Parent], p)
		}
	}
	for _, p := range f.members {
		r.tracees[p.tracer] = append(r.tracees[p.tracer], p.pid)
		for _, t := range p.threads {
			r.ownerOf[t.id] = p.pid
		}
	}
	type lockOn struct {
		object object
		lock   lock
	}
	lockIndex := make(map[lockOn]int)
	for _, table := range f.tables {
		for _, d := range table.files {
			if d.reads {
				r.holders[end{d.object, false}] = addOnce(r.holders[end{d.object, false}], table.pid)
			}
			if d.writes {
				r.holders[end{d.object, true}] = addOnce(r.holders[end{d.object, true}], table.pid)
			}
			// Two shared locks that look alike are taken for one. That can only hide a deadlock.
			for _, l := range d.locks {
				i, known := lockIndex[lockOn{d.object, l}]
				if !known {
					i = len(r.locks[d.object])
					lockIndex[lockOn{d.object, l}], r.locks[d.object] = i, append(r.locks[d.object], heldLock{lock: l})
				}
				held := &r.locks[d.object][i]
				held.holders = addOnce(held.holders, table.pid)
			}
		}
	}
	return r
}

// addOnce relies on the descriptors of one process coming together.
func addOnce(pids []int, pid int) []int {
	if len(pids) > 0 && pids[len(pids)-1] == pid {
		return pids
	}
	return append(pids, pid)
}

// otherEnd returns the end whose holders can end a wait on a pipe, FIFO or socket.
func (r *resolved) otherEnd(file waitedFile) end {
	if file.kind == model.FileSocket {
		return end{r.sockets[file.object].peer, true}
	}
	return end{cmp.Or(file.peer, file.object), !file.writing}
}

// locksInTheWay returns the locks on a file that keep pid from getting the one it wants.
func (r *resolved) locksInTheWay(pid int, file waitedFile, wanted lock) []heldLock {
	var blocking []heldLock
	for _, held := range r.locks[file.object] {
		// A request replaces the locks of its own owner, and does not wait for them.
		own := held.kind == wanted.kind && slices.Contains(file.locks, held.lock)
		if held.kind == model.LockPOSIX {
			own = held.taker == pid && wanted.kind != model.LockOFD
		}
		if !own && held.blocks(wanted) {
			blocking = append(blocking, held)
		}
	}
	return blocking
}

// childrenFor returns the processes of which any can end a wait for a child.
func (r *resolved) childrenFor(pid int, c call) []int {
	if c.target != 0 {
		return []int{c.target}
	}
	var pids []int
	for _, child := range r.children[pid] {
		if c.group == 0 || child.Group == c.group {
			pids = append(pids, child.PID)
		}
	}
	for _, tracee := range r.tracees[pid] {
		if !slices.Contains(pids, tracee) {
			pids = append(pids, tracee)
		}
	}
	return pids
}

// waitsOf returns the different waits of a process's threads, the most telling first.
// It returns none if nothing is known of any.
func (r *resolved) waitsOf(p process) []model.Wait {
	var waits []model.Wait
	index := make(map[string]int)
	for _, t := range p.threads {
		wait := r.waitOf(p, t)
		alike := wait
		alike.Thread, alike.Timeout, alike.Remaining = 0, 0, 0
		key := fmt.Sprint(alike)
		i, seen := index[key]
		if !seen {
			index[key], waits = len(waits), append(waits, wait)
			continue
		}
		waits[i].Threads++
		if waits[i].Timeout != wait.Timeout || waits[i].Remaining != wait.Remaining {
			waits[i].Timeout, waits[i].Remaining = 0, 0
		}
	}
	slices.SortStableFunc(waits, func(a, b model.Wait) int { return cmp.Compare(rank(a), rank(b)) })
	known := 0
	for known < min(len(waits), maxWaits) && waits[known].Kind != model.WaitOther {
		known++
	}
	if known == 0 {
		return nil
	}
	others := p.unread
	for _, wait := range waits[known:] {
		others += wait.Threads
	}
	if waits = waits[:known]; others > 0 {
		waits = append(waits, model.Wait{Kind: model.WaitOther, Threads: others})
	}
	return waits
}

// rank puts last the waits in which the idle threads of a runtime are found.
func rank(wait model.Wait) int {
	switch {
	case wait.Kind == model.WaitOther:
		return 4
	case wait.Kind == model.WaitFutex:
		return 3
	case wait.Kind == model.WaitSleep, wait.Kind == model.WaitSignal, wait.Kind == model.WaitPoll && len(wait.Files) == 0:
		return 2
	case wait.Kind == model.WaitJoin:
		return 1
	}
	return 0
}

func (r *resolved) waitOf(p process, t thread) model.Wait {
	wait := model.Wait{
		Kind: t.kind, Timeout: t.timeout, Remaining: t.remaining, MoreFiles: t.moreFiles, Guessed: t.guessed,
		Lock: t.lock.kind, Shared: t.lock.shared, Signal: t.signal,
	}
	if len(p.threads)+p.unread > 1 {
		wait.Thread, wait.Threads = t.id, 1
	}
	switch t.kind {
	case model.WaitChild:
		wait.For = r.parties(r.childrenFor(p.pid, t.call))
	case model.WaitSignal:
		if p.caught.child {
			wait.For = r.parties(r.childrenFor(p.pid, call{}))
		}
	case model.WaitTraced:
		if p.tracer != 0 {
			wait.For = r.parties([]int{p.tracer})
		}
	case model.WaitMutex, model.WaitJoin:
		if r.ownerOf[t.target] != p.pid {
			wait.Kind = model.WaitFutex
			break
		}
		wait.For = r.parties([]int{p.pid})
		wait.For.First[0].Thread = t.target
	}
	for _, file := range t.files {
		described, telling := r.describeFile(p.pid, t.call, file)
		if telling && len(wait.Files) < maxFiles {
			wait.Files = append(wait.Files, described)
		} else if telling {
			wait.MoreFiles++
		}
	}
	return wait
}

// describeFile also reports whether the file is worth showing.
func (r *resolved) describeFile(pid int, c call, file waitedFile) (described model.WaitedFile, telling bool) {
	described = model.WaitedFile{Kind: file.kind, FD: file.fd, Path: file.path, Writing: file.writing}
	var holders []int
	switch {
	case c.kind == model.WaitLock:
		holders = r.lockHolders(pid, file, c.lock)
	case c.kind == model.WaitOpen:
		// If anyone had the other end of a FIFO, the open would have returned.
	case file.kind == model.FileProcess && file.pid > 0:
		holders = []int{file.pid}
	case file.kind == model.FileSocket:
		s := r.sockets[file.object]
		holders, described.Socket = r.holders[r.otherEnd(file)], s.describe()
		described.Socket.Remote = cmp.Or(described.Socket.Remote, c.address)
	case file.kind == model.FilePipe, file.kind == model.FileFIFO:
		holders = r.holders[r.otherEnd(file)]
	}
	described.Holders = r.parties(holders)
	if c.guessed && c.kind == model.WaitAccept {
		return described, described.Socket.Listening
	}
	// A test often connects to a server in its own process.
	isWakeUp := file.kind == model.FileEvent || wakesItself(pid, file, holders) && described.Socket.Protocol != model.SocketTCP
	return described, c.kind != model.WaitPoll || !isWakeUp
}

// wakesItself reports whether a file is one of those by which an event loop is woken
// by the process's own threads and signal handlers.
func wakesItself(pid int, file waitedFile, holders []int) bool {
	return file.path == "" && len(holders) == 1 && holders[0] == pid
}

func (r *resolved) lockHolders(pid int, file waitedFile, wanted lock) []int {
	var holders []int
	for _, held := range r.locksInTheWay(pid, file, wanted) {
		holders = append(holders, held.holders...)
	}
	if len(holders) == 0 {
		for _, l := range r.listedLocks {
			if _, alive := r.names[l.taker]; alive && l.taker != pid && !l.pending && l.inode == file.object.inode && l.blocks(wanted) {
				holders = append(holders, l.taker)
			}
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

func (r *resolved) parties(pids []int) model.Parties {
	parties := model.Parties{More: max(0, len(pids)-maxParties)}
	for _, pid := range pids[:len(pids)-parties.More] {
		parties.First = append(parties.First, model.Party{PID: pid, Name: r.names[pid], Outside: !r.inTree[pid]})
	}
	return parties
}
