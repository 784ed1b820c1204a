package waits

import (
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

// Reading stops at these counts. What was not read is never part of a proof.
const (
	maxThreads     = 2000  // of a process
	maxDescriptors = 20000 // of a process
	maxWatched     = 256   // descriptors in one poll
)

// facts are the result of one look at a tree and at the machine around it.
type facts struct {
	// members are the processes of the tree whose threads were read.
	members []process
	inTree  map[int]bool
	// wholeTree is set if the tree has no process besides members.
	wholeTree bool
	// machine lists every process that can be seen, if wholeMachine is set, and else the tree's.
	machine      []proclist.Process
	wholeMachine bool
	// tables hold, for each process of machine, its sockets and its descriptors of
	// the files that are waited on. There are none if no file is waited on.
	tables  []fileTable
	sockets map[object]socket
	// listedLocks are the held locks in the system's own list, which also has those
	// of processes whose descriptors cannot be read.
	listedLocks []listedLock
}

// A process is what was read of one member of the tree.
type process struct {
	pid     int
	dir     string
	zombie  bool
	threads []thread
	// unread counts the threads that are missing from threads.
	unread int
	tracer int
	caught signalSet
	// sockets are read only where the threads cannot be.
	sockets []model.Socket
	// hasTimer is set if the process has made a timer that can signal it.
	hasTimer bool
}

func (p process) runs() bool {
	return slices.ContainsFunc(p.threads, func(t thread) bool { return t.kind == model.WaitRunning })
}

// mayCloseCycle is false if each thread runs or is in a simple wait. Such waits lead only
// down the tree, unless a debugger waits for the process that it traces.
func (p process) mayCloseCycle() bool {
	return p.tracer != 0 || slices.ContainsFunc(p.threads, func(t thread) bool { return t.kind != model.WaitRunning && !isSimpleWait(t.kind) })
}

// A signalSet says which of the signals that matter here a process catches.
type signalSet struct {
	child, alarm bool
	// everything is set if it even catches signals that programs have no use for, as
	// Go's runtime does, and a shell with an exit trap.
	everything bool
}

type thread struct {
	id int
	// switches changes whenever the thread has run.
	switches uint64
	call
}

// A call is the system call in which a thread sleeps.
type call struct {
	kind model.WaitKind
	// endless is set if the call is known to have no timeout.
	endless            bool
	timeout, remaining time.Duration
	files              []waitedFile
	moreFiles          int
	guessed            bool
	// target is the child, the mutex's owner or the thread to be joined. For a child, 0 means any.
	target int
	// group, if it is not 0, is the process group of the children that are waited for.
	group int
	// private is set for a futex that only threads of the same process can wake.
	private bool
	lock    lock
	// address is the one that connect was given.
	address string
	signal  string
}

type waitedFile struct {
	descriptor
	writing bool
}

// An object identifies a pipe, socket or file on the machine. The zero value is none.
type object struct {
	kind          model.FileKind
	device, inode uint64
}

// A descriptor is one process's hold on an object.
type descriptor struct {
	fd     int
	kind   model.FileKind
	object object
	// peer is set where each end of a pipe is an object of its own. Elsewhere the
	// two ends are told apart by reads and writes.
	peer          object
	reads, writes bool
	path          string
	// locks are those held through this descriptor.
	locks []lock
	// position and size are what the range of a lock may be counted from.
	position, size int64
	// pid is the process to which a pidfd refers.
	pid int
	// carriesFiles is set for a socket in which descriptors wait to be received.
	carriesFiles bool
	// socket is set where the system describes a socket along with its descriptor.
	socket *socket
}

// isTerminal goes by the name of a character device.
func isTerminal(path string) bool {
	return strings.HasPrefix(path, "/dev/pt") || strings.HasPrefix(path, "/dev/tty")
}

// A fileTable is a selection of one process's descriptors.
type fileTable struct {
	pid   int
	files []descriptor
	state tableState
}

type tableState uint8

const (
	tablePartial tableState = iota // there were too many, or time ran out
	tableRefused
	tableWhole
)

// A selection says which descriptors to read. Sockets are always read.
type selection struct {
	all     bool
	objects map[object]bool
	// named is set if any of objects is in a file system. Finding those costs more.
	named bool
}

func (s selection) has(o object) bool { return s.all || o.kind == model.FileSocket || s.objects[o] }

// A lock is held or asked for on the bytes from first to last.
type lock struct {
	kind        model.LockKind
	shared      bool
	first, last int64
	// taker is the process that took it, if the system says. It may be gone.
	taker int
}

// A listedLock is an entry in the system's list of locks.
type listedLock struct {
	lock
	inode uint64
	// pending is set for a lock that is asked for and not yet held.
	pending bool
}

// blocks reports whether l, which another owner holds, is in the way of wanted.
func (l lock) blocks(wanted lock) bool {
	sameFamily := (l.kind == model.LockFlock) == (wanted.kind == model.LockFlock)
	return sameFamily && (!l.shared || !wanted.shared) && l.first <= wanted.last && wanted.first <= l.last
}

// guessFiles gives a call, of which only the kind is known, those of a process's
// descriptors that are of the given kinds and open in the right direction.
func (c *call) guessFiles(table fileTable, kinds ...model.FileKind) {
	c.guessed = true
	c.endless = c.endless && table.state == tableWhole
	seen := make(map[end]bool)
	for _, d := range table.files {
		writing := c.kind == model.WaitWrite || c.kind == model.WaitPoll && !d.reads
		if !slices.Contains(kinds, d.kind) || writing && !d.writes || !writing && !d.reads || seen[end{d.object, writing}] {
			continue
		}
		seen[end{d.object, writing}] = d.object != object{}
		c.watch(d, writing)
	}
}

func (c *call) watch(d descriptor, writing bool) {
	if len(c.files) < maxWatched {
		c.files = append(c.files, waitedFile{d, writing})
	} else {
		c.moreFiles++
	}
}
