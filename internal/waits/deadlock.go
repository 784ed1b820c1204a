package waits

import (
	"cmp"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
)

const maxDeadlocks = 10

// A sighting is a thread at one point of its life. A thread that has run is not seen alike twice.
type sighting struct {
	pid, thread int
	switches    uint64
}

// suspects returns the threads that seem stuck.
func (r *resolved) suspects() map[sighting]bool {
	w := r.graphOf(func(sighting) bool { return true })
	suspects := make(map[sighting]bool)
	for i, stuck := range w.stuckIfLeftAlone() {
		if at, isThread := w.threads[i]; isThread && stuck {
			suspects[at.sighting()] = true
		}
	}
	return suspects
}

// deadlocks takes any thread for free that was not a suspect at an earlier look, or has run since.
func (r *resolved) deadlocks(suspects map[sighting]bool) []model.Deadlock {
	w := r.graphOf(func(s sighting) bool { return suspects[s] })
	if cycles := w.cycles(w.stuck()); len(cycles) > 0 {
		return cycles
	}
	stuck := w.stuckIfLeftAlone()
	if cycles := w.cycles(stuck); len(cycles) > 0 {
		return cycles
	}
	return w.openers(stuck)
}

// A waitGraph is the graph of one look.
type waitGraph struct {
	graph
	*resolved
	threads     map[int]threadOf // by node
	threadNodes map[int]int      // by thread id
	processes   map[int]int      // nodes by pid
	ends        map[end]int
	// unknown is a free node that stands for whatever was not read.
	unknown int
	// anyone stands for every process of the tree, and for stranger.
	anyone int
	// stranger is a process outside the tree that opens one of its FIFOs, or signals it.
	stranger int
	// hiddenHolders is set if the tree's open files may be shared with processes not seen to have them.
	hiddenHolders bool
}

type threadOf struct {
	process *process
	*thread
}

func (t threadOf) sighting() sighting { return sighting{t.process.pid, t.id, t.switches} }

func (r *resolved) graphOf(trusted func(sighting) bool) *waitGraph {
	w := &waitGraph{
		resolved: r, threads: make(map[int]threadOf), threadNodes: make(map[int]int),
		processes: make(map[int]int), ends: make(map[end]int), hiddenHolders: r.mayHaveHiddenHolders(),
	}
	w.unknown, w.stranger = w.add(node{free: true}), w.add(node{free: true})
	everyone := []int{w.stranger}
	for i := range r.members {
		p := &r.members[i]
		if p.zombie {
			continue
		}
		whole := node{free: p.unread > 0 || len(p.threads) == 0}
		for j := range p.threads {
			n := w.add(node{})
			w.threads[n], w.threadNodes[p.threads[j].id] = threadOf{p, &p.threads[j]}, n
			whole.waitsFor = append(whole.waitsFor, n)
		}
		w.processes[p.pid] = w.add(whole)
		everyone = append(everyone, w.processes[p.pid])
	}
	w.anyone = w.add(node{free: !r.wholeTree, disturbedBy: everyone})
	for n := range len(w.graph) {
		if t, isThread := w.threads[n]; isThread {
			linked := node{free: true}
			if t.endless && trusted(t.sighting()) && !t.mayBeTimed() && r.wholeMachine {
				linked = w.link(t)
			}
			w.graph[n] = linked
		}
	}
	return w
}

// stuckIfLeftAlone is like stuck, but assumes that no stranger steps in.
func (w *waitGraph) stuckIfLeftAlone() []bool {
	alone := slices.Clone(w.graph)
	alone[w.stranger].free = false
	return alone.stuck()
}

// mayBeTimed reports whether a timer may be set to interrupt the thread. No system shows
// a pending alarm, so a handler for it is taken as the sign of one. A handler for every
// signal is no such sign, except in a read: that is how older shells do "read -t".
func (t threadOf) mayBeTimed() bool {
	caught := t.process.caught
	return t.process.hasTimer || caught.alarm && (!caught.everything || t.kind == model.WaitRead)
}

// link returns the node of a thread whose wait has no timeout.
func (w *waitGraph) link(t threadOf) node {
	pid := t.process.pid
	var n node
	switch t.kind {
	case model.WaitMutex, model.WaitJoin, model.WaitFutex:
		if owner, known := w.futexOwner(pid, t.call); known {
			return node{waitsFor: []int{owner}} // these go on waiting after a signal's handler
		}
		n.free, n.waitsFor = !t.private, []int{w.processes[pid]}
	case model.WaitChild:
		n.waitsFor = w.processNodes(w.childrenFor(pid, t.call))
	case model.WaitSignal:
		// This is how some shells wait for their children.
		if !t.process.caught.child {
			return node{free: true}
		}
		n.waitsFor, n.disturbedBy = w.processNodes(w.childrenFor(pid, call{})), []int{w.anyone}
	case model.WaitOpen:
		n.free, n.disturbedBy = !t.waitsOn(model.FileFIFO), []int{w.anyone}
	case model.WaitRead, model.WaitWrite, model.WaitPoll:
		for _, file := range t.files {
			n.waitsFor = append(n.waitsFor, w.endNode(t, file))
		}
		if t.waitsOn(model.FileFIFO) {
			n.disturbedBy = []int{w.anyone}
		}
	case model.WaitLock:
		n.waitsFor = w.lockNodes(t)
	}
	n.free = n.free || t.moreFiles > 0 || len(n.waitsFor) == 0 && t.kind != model.WaitOpen
	if t.process.caught.child && len(w.children[pid]) > 0 {
		// The exit of any child interrupts the call.
		n.disturbedBy = append(n.disturbedBy, w.processNodes(w.childrenFor(pid, call{}))...)
	}
	return n
}

func (t threadOf) waitsOn(kind model.FileKind) bool {
	return slices.ContainsFunc(t.files, func(file waitedFile) bool { return file.kind == kind })
}

func (w *waitGraph) futexOwner(pid int, c call) (owner int, known bool) {
	return w.threadNodes[c.target], c.kind != model.WaitFutex && w.ownerOf[c.target] == pid
}

func (w *waitGraph) processNodes(pids []int) []int {
	nodes := make([]int, len(pids))
	for i, pid := range pids {
		n, known := w.processes[pid]
		nodes[i] = choose(known, n, w.unknown)
	}
	return nodes
}

// endNode returns the node for the other end of a file. A wait on a socket proves
// nothing, since its timeout is an option that another process cannot read.
func (w *waitGraph) endNode(t threadOf, file waitedFile) int {
	if file.kind == model.FileProcess {
		return w.processNodes([]int{file.pid})[0]
	}
	other := w.otherEnd(file)
	holders := w.holders[other]
	if file.kind != model.FilePipe && file.kind != model.FileFIFO || w.hiddenHolders || len(holders) == 0 ||
		t.kind == model.WaitPoll && wakesItself(t.process.pid, file, holders) || awaitsClients(t.process.pid, file, holders) {
		return w.unknown
	}
	if _, made := w.ends[other]; !made {
		// If this end is also open outside the tree, the pipe may have come from
		// there, and from a process that we cannot see.
		inherited := slices.ContainsFunc(w.holders[end{file.object, file.writing}], func(pid int) bool { return !w.inTree[pid] })
		w.ends[other] = w.add(node{free: inherited, waitsFor: w.processNodes(holders)})
	}
	return w.ends[other]
}

// awaitsClients reports whether a process reads a FIFO of which it holds the other end
// too. That is no deadlock: a server does so to see no end of file between its clients.
func awaitsClients(pid int, file waitedFile, holders []int) bool {
	return file.kind == model.FileFIFO && !file.writing && slices.Contains(holders, pid)
}

// lockNodes returns the nodes of which any can end a wait for a lock.
func (w *waitGraph) lockNodes(t threadOf) []int {
	var nodes []int
	for _, file := range t.files {
		var locks []int
		for _, held := range w.locksInTheWay(t.process.pid, file, t.lock) {
			shareable := held.kind != model.LockPOSIX
			locks = append(locks, w.add(node{free: shareable && w.hiddenHolders, waitsFor: w.processNodes(held.holders)}))
		}
		nodes = append(nodes, w.add(node{needsAll: true, waitsFor: locks}))
	}
	return nodes
}

// mayHaveHiddenHolders reports whether a file that the tree opened may be held where it
// was not seen. A process outside the tree that we may not read, or cannot see at all,
// can have got one only through a Unix socket.
func (r *resolved) mayHaveHiddenHolders() bool {
	for _, table := range r.tables {
		if table.state == tablePartial || table.state == tableRefused && r.inTree[table.pid] {
			return true
		}
		if r.inTree[table.pid] && slices.ContainsFunc(table.files, r.mayPassFilesUnseen) {
			return true
		}
	}
	return len(r.tables) == 0
}

// mayPassFilesUnseen leaves out the standard streams, which under systemd or sshd are
// sockets to a process that we may not read.
func (r *resolved) mayPassFilesUnseen(d descriptor) bool {
	s, known := r.sockets[d.object]
	toStranger := s.protocol == model.SocketUnix && s.connected && (s.unaccepted || len(r.holders[end{s.peer, true}]) == 0)
	return d.carriesFiles || d.kind == model.FileSocket && d.fd > 2 && (!known || toStranger)
}

// cycles returns a cycle for each knot. A knot of nothing but futexes has none to show:
// no thread is known to wait for any other, and a program may idle so until it is signalled.
func (w *waitGraph) cycles(stuck []bool) []model.Deadlock {
	isThread := func(n int) bool { return w.threads[n].thread != nil }
	var deadlocks []model.Deadlock
	for _, knot := range w.knots(stuck) {
		threads := slices.DeleteFunc(knot, func(n int) bool { return !isThread(n) })
		start := w.mostTelling(threads)
		if start < 0 || len(deadlocks) == maxDeadlocks {
			continue
		}
		deadlock := model.Deadlock{Kind: model.DeadlockCycle, Steps: w.steps(w.cycle(start, stuck, isThread))}
		if w.dependsOnFIFO(start, stuck) {
			deadlock.Kind = model.DeadlockFIFOCycle
		}
		deadlocks = append(deadlocks, deadlock)
	}
	return deadlocks
}

// mostTelling returns the thread at which to start a cycle, or -1 if all wait on futexes.
func (w *waitGraph) mostTelling(threads []int) int {
	start := -1
	for _, n := range slices.Backward(threads) {
		switch t := w.threads[n]; {
		case len(t.files) > 0:
			start = n
		case w.waitOf(*t.process, *t.thread).Kind != model.WaitFutex && (start < 0 || len(w.threads[start].files) == 0):
			start = n
		}
	}
	return start
}

// dependsOnFIFO reports whether a stranger could release start by opening a FIFO.
func (w *waitGraph) dependsOnFIFO(start int, stuck []bool) bool {
	if !stuck[w.stranger] {
		return false
	}
	opened := slices.Clone(w.graph)
	opened[w.stranger].free = false
	for n, t := range w.threads {
		opened[n].free = opened[n].free || t.waitsOn(model.FileFIFO)
	}
	return !opened.stuck()[start]
}

// openers returns the deadlock of the threads that are opening FIFOs, if they are stuck. With
// a single FIFO there is no cycle: its other end was just never opened. Where the system
// does not tell which FIFO a thread opens, each thread counts as having its own.
func (w *waitGraph) openers(stuck []bool) []model.Deadlock {
	var opening []int
	fifos := make(map[object]bool)
	for n := range w.graph {
		if t, isThread := w.threads[n]; isThread && stuck[n] && t.kind == model.WaitOpen {
			opening, fifos[cmp.Or(t.files[0].object, object{inode: uint64(n)})] = append(opening, n), true
		}
	}
	if len(fifos) < 2 {
		return nil
	}
	return []model.Deadlock{{Kind: model.DeadlockFIFOOpen, Steps: w.steps(opening)}}
}

func (w *waitGraph) steps(nodes []int) []model.DeadlockStep {
	steps := make([]model.DeadlockStep, len(nodes))
	for i, n := range nodes {
		t := w.threads[n]
		steps[i] = model.DeadlockStep{PID: t.process.pid, Wait: w.waitOf(*t.process, *t.thread)}
	}
	return steps
}
