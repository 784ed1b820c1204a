package evidence

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/atfrun/atfrun/proclist"
)

// A generation is a range of XNU's releases that treat the ids alike.
type generation struct {
	name string
	// execRenamesParent: an exec replaces p_puniqueid with the parent of the moment.
	execRenamesParent bool
	// hasParentVersion: p_orig_ppidversion is filled in.
	hasParentVersion bool
}

var (
	macOS12     = generation{"xnu-8020", false, false}
	macOS13     = generation{"xnu-8792", true, false}
	macOS15     = generation{"xnu-11417", true, true}
	generations = []generation{macOS12, macOS13, macOS15}
)

// A world is a simulated macOS. It has few pids and reuses a pipe's handle at once, so
// that what is rare on a Mac happens all the time.
type world struct {
	generation
	random *rand.Rand
	// table holds the living and the zombies by pid, and everyone all that ever lived by start.
	table    [maxPID + 1]*process
	everyone map[uint64]*process

	launchd, supervisor, root *process

	lastPID     int
	lastUnique  uint64
	lastVersion uint32
	lastHandle  uint64
	freeHandles []uint64

	// restless has something happen before each system call.
	restless bool
	// cued says that a watched process has forked or execed.
	cued bool
}

type process struct {
	ids
	pid, session int
	parent       *process
	zombie       bool
	// member is the truth that a search is held to.
	member bool
	// marked has the mark in its environment, which a restricted program does not show.
	marked, restricted bool
	otherUser          bool
	watched            bool
	// files are its descriptors. One that is not a pipe is nil.
	files map[int]*end
}

type end struct {
	handle uint64
	peer   *end
	users  int
	unread int
}

const maxPID = 64

func newWorld(g generation, seed uint64) *world {
	w := &world{
		generation: g, random: rand.New(rand.NewPCG(seed, 19)),
		everyone: map[uint64]*process{},
		// The versions pass through the sign bit or through 0 in some worlds.
		lastVersion: []uint32{100, math.MaxInt32 - 40, math.MaxUint32 - 40}[seed%3],
	}
	w.launchd = w.fork(&process{files: map[int]*end{0: nil}})
	w.launchd.session = 1
	w.supervisor = w.fork(w.fork(w.launchd))
	w.exec(w.supervisor)
	w.supervisor.session = w.supervisor.pid
	return w
}

func (w *world) fork(parent *process) *process {
	inUse := func(pid int) bool {
		return w.table[pid] != nil || slices.ContainsFunc(w.table[:], func(p *process) bool { return p != nil && p.session == pid })
	}
	for w.lastPID = w.lastPID%maxPID + 1; inUse(w.lastPID); {
		w.lastPID = w.lastPID%maxPID + 1
	}
	w.lastUnique++
	w.lastVersion++
	child := *parent
	child.pid, child.parent, child.watched, child.files = w.lastPID, parent, false, maps.Clone(parent.files)
	child.ids = ids{unique: w.lastUnique, parentUnique: parent.unique, version: w.lastVersion}
	if w.hasParentVersion {
		child.parentVersion = parent.version
	}
	for _, e := range child.files {
		if e != nil {
			e.users++
		}
	}
	w.table[child.pid], w.everyone[child.unique] = &child, &child
	w.cued = w.cued || parent.watched
	return &child
}

func (w *world) exec(p *process) {
	w.lastVersion++
	if p.version = w.lastVersion; w.execRenamesParent {
		p.parentUnique = p.parent.unique
	}
	w.cued = w.cued || p.watched
}

func (w *world) exit(p *process) {
	w.closeAll(p)
	p.zombie, p.session = true, 0
	for _, child := range w.all() {
		if child.parent == p {
			child.parent = w.launchd
		}
	}
}

// vanish has a process exit and be reaped. A root stays, as its supervisor sees to.
func (w *world) vanish(p *process) {
	if w.exit(p); p.parent != w.supervisor {
		w.table[p.pid] = nil
	}
}

// hide drops the session and the environment, as a daemon does.
func (w *world) hide(p *process) *process {
	p.session, p.marked = p.pid, false
	return p
}

func (w *world) pipe(p *process) (reader, writer int) {
	open := func() (int, *end) {
		e := &end{users: 1}
		if n := len(w.freeHandles); n > 0 {
			e.handle, w.freeHandles = w.freeHandles[n-1], w.freeHandles[:n-1]
		} else {
			w.lastHandle += 1 << 33
			e.handle = w.lastHandle
		}
		for fd := 3; ; fd++ {
			if _, taken := p.files[fd]; !taken {
				p.files[fd] = e
				return fd, e
			}
		}
	}
	writer, writing := open()
	reader, reading := open()
	reading.peer, writing.peer = writing, reading
	return reader, writer
}

func (w *world) close(p *process, fd int) {
	e := p.files[fd]
	if delete(p.files, fd); e == nil {
		return
	}
	if e.users--; e.users == 0 {
		if w.freeHandles = append(w.freeHandles, e.handle); e.peer != nil {
			e.peer.peer = nil
		}
	}
}

func (w *world) closeAll(p *process) {
	for _, fd := range slices.Sorted(maps.Keys(p.files)) {
		w.close(p, fd)
	}
}

// all is in order of pid.
func (w *world) all() []*process {
	all := make([]*process, 0, maxPID/2)
	for _, p := range &w.table {
		if p != nil {
			all = append(all, p)
		}
	}
	return all
}

func (w *world) liveMembers() []*process {
	return slices.DeleteFunc(w.all(), func(p *process) bool { return !p.member || p.zombie })
}

// step has a member or a stranger do something.
func (w *world) step() {
	all := slices.DeleteFunc(w.all(), func(p *process) bool { return p == w.supervisor || p.zombie && p.parent == w.supervisor })
	p := all[w.random.IntN(len(all))]
	if members := w.liveMembers(); len(members) > 0 && len(members) < 6 && w.random.IntN(2) == 0 {
		p = members[w.random.IntN(len(members))]
	}
	switch choice := w.random.IntN(100); {
	case p.zombie:
		w.table[p.pid] = nil
	case choice < 38 || p == w.launchd:
		if len(w.all()) < maxPID/2-2 { // each takes a pid, and may keep another for its session
			w.fork(p)
		}
	case choice < 52:
		p.restricted, p.marked = w.random.IntN(2) == 0, p.marked && w.random.IntN(2) == 0
		w.exec(p)
	case choice < 64:
		p.session = p.pid
	case choice < 67:
		w.closeAll(p)
	case choice < 73:
		w.pipe(p)
	case choice < 74:
		p.otherUser = w.random.IntN(2) == 0
	case choice < 84:
		w.exit(p)
	default:
		w.vanish(p)
	}
}

func (w *world) enterKernel() {
	for w.restless && w.random.IntN(3) == 0 {
		w.step()
	}
}

// procInfo lays its records out by XNU's headers, with numbers of its own.
func (w *world) procInfo(call, pid, flavor, arg int, buffer []byte) (int, error) {
	w.enterKernel()
	order := binary.NativeEndian
	var answer []byte
	p := w.table[pid]
	switch {
	case call == 1 && pid == 1:
		for _, p := range slices.Backward(w.all()) {
			answer = order.AppendUint32(answer, uint32(p.pid))
		}
		answer = order.AppendUint32(answer, 0) // the kernel's own
	case p == nil || p.zombie && (call != 2 || flavor != 17 || arg == 0):
		return 0, proclist.ErrGone
	case call == 2 && flavor == 17:
		answer = order.AppendUint64(order.AppendUint64([]byte("executable's id."), p.unique), p.parentUnique)
		answer = append(order.AppendUint32(order.AppendUint32(answer, p.version), p.parentVersion), make([]byte, 16)...)
	case p.otherUser:
		return 0, fs.ErrPermission
	case call == 2 && flavor == 1:
		for _, fd := range slices.Sorted(maps.Keys(p.files)) {
			kind := uint32(6)
			if p.files[fd] == nil {
				kind = 1
			}
			answer = order.AppendUint32(order.AppendUint32(answer, uint32(fd)), kind)
		}
	case call == 3 && flavor == 6 && p.files[arg] != nil:
		var peer uint64
		if e := p.files[arg].peer; e != nil {
			peer = e.handle
		}
		const fileInfo, stat = 24, 136
		answer = order.AppendUint64(order.AppendUint64(make([]byte, fileInfo+stat), p.files[arg].handle), peer)
		answer = append(answer, make([]byte, 8)...)
	default:
		return 0, fs.ErrInvalid
	}
	return copy(buffer, answer), nil
}

func (w *world) watch(pid int) {
	if w.enterKernel(); w.table[pid] != nil {
		w.table[pid].watched = true
	}
}

func (w *world) exists(id proclist.ID) bool {
	w.enterKernel()
	return w.table[id.PID] != nil && w.table[id.PID].unique == id.Start
}

func (w *world) marked(listed proclist.Process, looksOlder bool) (bool, error) {
	p := w.everyone[listed.Start]
	if !looksOlder && !w.exists(listed.ID) {
		return false, proclist.ErrGone
	}
	return !looksOlder && p.marked && !p.restricted && !p.otherUser && !p.zombie, nil
}

func (p *process) listed() proclist.Process {
	return proclist.Process{ID: proclist.ID{PID: p.pid, Start: p.unique}, Parent: p.parent.pid, Session: p.session}
}

func (w *world) snapshot() (all []proclist.Process) {
	for _, p := range w.all() {
		all = append(all, p.listed())
	}
	return all
}

// A readingEnd is a descriptor of the supervisor's.
type readingEnd struct {
	*world
	fd int
}

var errWouldBlock = errors.New("the read would block")

func (r readingEnd) Read(data []byte) (int, error) {
	r.enterKernel()
	switch e := r.supervisor.files[r.fd]; {
	case e.unread > 0:
		n := min(len(data), e.unread)
		e.unread -= n
		return n, nil
	case e.peer == nil:
		return 0, io.EOF
	}
	return 0, errWouldBlock
}

func (r readingEnd) Close() error {
	r.close(r.supervisor, r.fd)
	return nil
}

// A tree is a search and its world, as a supervisor has them.
type tree struct {
	*world
	Search
	// writers are the ends that the roots were given.
	writers []*end
}

// means says what a search has besides sessions and the environment.
type means struct{ lineage, pipes bool }

func (w *world) newTree(m means) *tree {
	t := &tree{world: w, Search: Search{Self: w.supervisor.pid, Marked: w.marked, Exists: w.exists, Pipes: &Pipes{}}}
	if m.pipes {
		t.Pipes.List = ProcInfo(w.procInfo).PipesOf
	}
	if m.lineage {
		t.Lineage = NewLineage(w.procInfo, w.watch)
	}
	w.root = t.startRoot()
	t.FirstStart = w.root.unique
	return t
}

func (t *tree) startRoot() *process {
	reader, writer := t.pipe(t.supervisor)
	if err := t.Pipes.Add(readingEnd{t.world, reader}, t.Self, writer); err != nil {
		panic(err)
	}
	t.writers = append(t.writers, t.supervisor.files[writer])
	root := t.fork(t.supervisor)
	for _, fd := range slices.Sorted(maps.Keys(root.files)) {
		if fd != writer && root.files[fd] != nil { // close-on-exec
			t.close(root, fd)
		}
	}
	root.member, root.marked, root.session = true, true, root.pid
	t.exec(root)
	t.close(t.supervisor, writer)
	if t.Roots = append(t.Roots, root.listed()); t.Lineage != nil {
		t.Lineage.AddRoot(root.pid)
	}
	return root
}

// find returns the processes that a search takes for members.
func (t *tree) find() (found []*process) {
	for _, p := range append(t.Among(t.snapshot()).Members, t.Roots...) {
		found = append(found, t.everyone[p.Start])
	}
	return found
}

// kill ends what a search finds and all below that, until it finds no more.
func (t *tree) kill() {
	for more := true; more; {
		more = false
		for found := t.find(); len(found) > 0; found = found[1:] {
			if p := found[0]; !p.zombie {
				found = append(found, slices.DeleteFunc(t.all(), func(child *process) bool { return child.parent != p })...)
				t.vanish(p)
				more = true
			}
		}
	}
}

func (t *tree) holdsPipe(p *process) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.files)), func(e *end) bool { return slices.Contains(t.writers, e) })
}
