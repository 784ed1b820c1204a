package walk_test

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A world is a simulated kernel. Between any two of the walk's calls, and
// within those that are not atomic, its processes fork, exit, stop late, wake
// one another and take over freed pids, in an order that the seed decides.
type world struct {
	rules
	random *rand.Rand
	now    time.Time
	births uint64
	// byPID is small, so that pids are soon reused.
	byPID [40]*process
	all   []*process
	root  *process
	// forksLeft bounds the tree's growth. Strangers fork for ever.
	forksLeft int

	strangersSignalled int
	openHandles        int
	calls              int
	// hook is called before each of the walk's listings.
	hook func() error
}

type rules struct {
	// table makes Children answer with every level, as a table scan does.
	table bool
	// subreaper has the tree's orphans adopted, and given to the walk as seeds.
	subreaper bool
	// hostile adds what no walk can beat: processes that may not be signalled or
	// that never stop, and SIGCONT from outside.
	hostile bool
	// lying reports a stop as soon as it is asked for. To the walk that is the
	// same as not waiting for it.
	lying bool
	// sheltered keeps anything outside from killing the tree's processes.
	sheltered bool
}

type life uint8

const (
	running life = iota
	stopped
	zombie
	reaped
)

type process struct {
	id     proclist.ID
	parent *process
	ours   bool
	life   life
	// forkEnds is when the fork that it is inside returns; zero if it is in none.
	forkEnds                 time.Time
	stopPending, killPending bool
	// cutOff says that it lost its link to the root through no fault of the walk.
	cutOff                        bool
	forbidden, unstoppable, waker bool
	// traced says that a tracer has it stopped, so that a SIGSTOP stays pending.
	traced bool
}

// The pids below firstPID are init's and the subreaper's.
const firstPID = 3

func newWorld(seed uint64, r rules) *world {
	w := &world{rules: r, random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1, 0), forksLeft: 40}
	w.root = w.spawn(nil, true)
	for range 1 + w.random.IntN(12) {
		w.spawn(w.pick(func(p *process) bool { return p.ours }), true)
	}
	for range 6 {
		w.spawn(nil, false)
	}
	return w
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) pick(wanted func(*process) bool) *process {
	first := w.random.IntN(len(w.byPID))
	for i := range w.byPID {
		if p := w.byPID[(first+i)%len(w.byPID)]; p != nil && p.life < zombie && wanted(p) {
			return p
		}
	}
	return nil
}

// spawn gives out the lowest free pid, which is the worst case for reuse.
func (w *world) spawn(parent *process, ours bool) *process {
	free := slices.Index(w.byPID[firstPID:], nil)
	if free < 0 {
		return nil
	}
	w.births++
	p := &process{
		id: proclist.ID{PID: firstPID + free, Start: w.births}, parent: parent, ours: ours,
		cutOff: parent != nil && parent.cutOff, waker: ours && w.chance(3),
		forbidden: w.hostile && w.chance(10), unstoppable: w.hostile && w.chance(10),
	}
	w.byPID[p.id.PID], w.all = p, append(w.all, p)
	return p
}

func (w *world) pass(d time.Duration) {
	w.now = w.now.Add(d)
	for range w.random.IntN(4 + int(d/(10*time.Microsecond))%50) {
		if p := w.byPID[w.random.IntN(len(w.byPID))]; p != nil {
			w.schedule(p)
		}
	}
}

func (w *world) schedule(p *process) {
	switch {
	case p.life == zombie:
		// A stopped parent reaps nothing, unless it has had the kernel do so.
		if p.parent == nil && (!p.ours || !w.subreaper) || p.parent != nil && (p.parent.life == running || w.chance(4)) {
			p.life, w.byPID[p.id.PID] = reaped, nil
		}
	case p.killPending: // a fatal signal abandons a fork
		w.exit(p, false)
	case p.ours && !w.sheltered && w.chance(150): // something outside kills it, stopped or not
		w.exit(p, true)
	case p.life == stopped:
		if w.hostile && w.chance(20) {
			p.resume()
		}
	case !p.forkEnds.IsZero(): // a stop waits for it
		if w.now.After(p.forkEnds) {
			p.forkEnds = time.Time{}
			w.spawn(p, p.ours)
		}
	case p.stopPending && !p.unstoppable:
		p.life, p.stopPending = stopped, false
	default:
		w.act(p)
	}
}

func (w *world) act(p *process) {
	switch {
	case !p.ours && w.chance(2):
		w.spawn(p, false)
	case !p.ours:
		if w.exit(p, true); w.pick(func(p *process) bool { return !p.ours }) == nil {
			w.spawn(nil, false)
		}
	case p.waker && !p.cutOff && w.chance(2):
		if sleeper := w.pick(func(other *process) bool { return other.ours }); sleeper != nil {
			sleeper.resume()
		}
	case w.forksLeft > 0 && w.chance(2):
		w.forksLeft--
		p.forkEnds = w.now.Add(time.Duration(w.random.IntN(2000)) * time.Microsecond)
	case p != w.root && w.chance(8):
		w.exit(p, true)
	}
}

func (p *process) resume() {
	if p.stopPending = false; p.life == stopped {
		p.life = running
	}
}

func (w *world) exit(p *process, blameless bool) {
	p.life = zombie
	for _, child := range w.childrenOf(p) {
		child.parent = nil
		if !blameless {
			child.resume() // as when a process group becomes orphaned
		} else if !w.subreaper {
			w.cutOff(child)
		}
	}
}

func (w *world) cutOff(p *process) {
	p.cutOff = true
	for _, child := range w.childrenOf(p) {
		w.cutOff(child)
	}
}

func (w *world) childrenOf(parent *process) (children []*process) {
	for _, p := range w.byPID {
		if p != nil && parent != nil && p.parent == parent {
			children = append(children, p)
		}
	}
	return children
}

func (w *world) describe(p *process) proclist.Process {
	described := proclist.Process{ID: p.id, Parent: 1, State: proclist.Running}
	if p.parent != nil {
		described.Parent = p.parent.id.PID
	}
	switch {
	case p.life == zombie:
		described.State = proclist.Zombie
	case p.life == stopped, w.lying && p.stopPending:
		described.State = proclist.Stopped
	case p.unstoppable:
		described.State = proclist.Blocked
	}
	return described
}

func (w *world) call() {
	w.calls++
	w.pass(5 * time.Microsecond)
}

func (w *world) seeds() (seeds []proclist.Process, err error) {
	defer w.call()
	for _, p := range w.byPID {
		if p != nil && (p == w.root || w.subreaper && p.ours && p.parent == nil) {
			seeds = append(seeds, w.describe(p))
		}
	}
	return seeds, nil
}

func (w *world) ForEach(n int, do func(int)) {
	for _, i := range w.random.Perm(n) {
		do(i)
	}
}

func (w *world) Now() time.Time        { return w.now }
func (w *world) Pause(d time.Duration) { w.calls++; w.pass(d) }

// Children goes by number alone, as the real ones do.
func (w *world) Children(parents []proclist.Process) (pids []int, err error) {
	if w.hook != nil {
		if err := w.hook(); err != nil {
			return nil, err
		}
	}
	var queue []int
	for _, parent := range parents {
		queue = append(queue, parent.PID)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		w.call()
		for _, child := range w.childrenOf(w.byPID[queue[0]]) {
			if slices.Contains(pids, child.id.PID) {
				continue
			}
			if pids = append(pids, child.id.PID); w.table {
				queue = append(queue, child.id.PID)
			}
		}
	}
	return pids, nil
}

func (w *world) Open(pid int) (walk.Handle, proclist.Process, error) {
	w.call()
	p := w.byPID[pid]
	if p == nil {
		return nil, proclist.Process{}, proclist.ErrGone
	}
	w.openHandles++
	return handle{w, p}, w.describe(p), nil
}

type handle struct {
	*world
	process *process
}

func (h handle) Refresh() (proclist.Process, error) {
	if h.call(); h.process.life == reaped {
		return proclist.Process{}, proclist.ErrGone
	}
	return h.describe(h.process), nil
}

func (h handle) signal(deliver func(*process)) error {
	h.call()
	switch p := h.process; {
	case p.life == reaped:
		return proclist.ErrGone
	case !p.ours:
		h.strangersSignalled++
	case p.forbidden:
		return syscall.EPERM
	case p.life != zombie:
		deliver(p)
	}
	return nil
}

func (h handle) Stop() error {
	return h.signal(func(p *process) { p.stopPending = p.life == running || p.traced })
}
func (h handle) Resume() error { return h.signal((*process).resume) }
func (h handle) Kill() error   { return h.signal(func(p *process) { p.killPending = true }) }
func (h handle) Close()        { h.openHandles-- }

func (h handle) Await(deadline time.Time) bool {
	for h.process.life < zombie && h.now.Before(deadline) {
		h.Pause(100 * time.Microsecond)
	}
	return h.process.life >= zombie
}

// count returns how many live processes are as wanted.
func (w *world) count(wanted func(*process) bool) (n int) {
	for _, p := range w.byPID {
		if p != nil && p.life < zombie && wanted(p) {
			n++
		}
	}
	return n
}

func lost(p *process) bool        { return p.ours && !p.cutOff }
func leftStopped(p *process) bool { return p.life == stopped || p.stopPending }
