package scope

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/proclist"
)

func init() { registerStrategy(Track, implementation{open: newTracker, check: checkTracking}) }

// drainInterval is how often the queue is read when nothing else needs it. Each
// unread fork holds kernel memory, and one that gets none is lost.
const drainInterval = 250 * time.Millisecond

// tracker is the track strategy. It registers this process with a kqueue under
// NOTE_TRACK, and the kernel then registers and announces each child inside the
// fork, generation after generation. The kernel keeps no list to ask for, so the
// members are those announced and not yet exited.
//
// The posix_spawn system call tells the queue nothing. What it starts is tracked
// only once a walk or another strategy has found it.
type tracker struct {
	noopMechanism
	queue   int
	closed  chan struct{}
	members map[int]bool
	// lostParents counts the reports of a child that could not be registered,
	// and firstLost names the parent in the first.
	lostParents int
	firstLost   string
	// err is a failure to read the queue. After one, the members are not to be trusted.
	err error
}

func checkTracking() error {
	queue, err := trackSelf()
	if err == nil {
		unix.Close(queue)
	}
	return err
}

// trackSelf returns a queue that follows the caller's future descendants. A
// fork does not pass it on.
func trackSelf() (int, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return -1, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(queue)
	if err := register(queue, os.Getpid()); err != nil {
		unix.Close(queue)
		return -1, err
	}
	return queue, nil
}

func register(queue, pid int) error {
	change := []unix.Kevent_t{{Fflags: unix.NOTE_TRACK | unix.NOTE_EXIT}}
	unix.SetKevent(&change[0], pid, unix.EVFILT_PROC, unix.EV_ADD)
	_, err := unix.Kevent(queue, change, nil, nil)
	return os.NewSyscallError("kevent", err)
}

func newTracker(s *Scope) (mechanism, error) {
	queue, err := trackSelf()
	if err != nil {
		return nil, err
	}
	t := &tracker{queue: queue, closed: make(chan struct{}), members: map[int]bool{}}
	go func() {
		for ticks := time.Tick(drainInterval); ; {
			select {
			case <-t.closed:
				return
			case <-ticks:
				s.mu.Lock()
				t.drain(0)
				s.mu.Unlock()
			}
		}
	}()
	return t, nil
}

// drain reads every event, waiting for as long as wait if there is none, and
// returns the pids of the new processes. An exit is queued before the process can
// be reaped, so afterwards no member's pid has been reused.
func (t *tracker) drain(wait time.Duration) (born []int) {
	var events [128]unix.Kevent_t
	for t.queue >= 0 {
		timeout := unix.NsecToTimespec(max(0, wait.Nanoseconds()))
		n, err := unix.Kevent(t.queue, nil, events[:], &timeout)
		if wait = 0; errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			t.err = os.NewSyscallError("kevent", err)
			break
		}
		// Older kernels can merge a birth and an exit into one event.
		for _, event := range events[:n] {
			pid := int(event.Ident)
			if event.Fflags&unix.NOTE_CHILD != 0 {
				t.members[pid], born = true, append(born, pid)
			}
			if event.Fflags&unix.NOTE_TRACKERR != 0 {
				t.noteLoss(pid)
			}
			if event.Fflags&unix.NOTE_EXIT != 0 {
				delete(t.members, pid)
			}
		}
		if n < len(events) {
			break
		}
	}
	return born
}

func (t *tracker) noteLoss(parent int) {
	if t.lostParents++; t.lostParents > 1 {
		return
	}
	t.firstLost = fmt.Sprintf("pid %d", parent)
	if p, err := proclist.Find(parent); err == nil {
		t.firstLost += fmt.Sprintf(" %q", p.Name)
	}
}

func (t *tracker) takeWarnings() []string {
	t.drain(0)
	if t.lostParents == 0 {
		return nil
	}
	lost := "a child of " + t.firstLost
	if t.lostParents > 1 {
		lost += fmt.Sprintf(" and %d more", t.lostParents-1)
	}
	t.lostParents = 0
	return []string{"the kernel could not track " + lost + ", as happens after a change of user or group; " +
		"what was lost may still be running, unless its marks or its parent gave it away"}
}

// noteMembers registers the members that the kernel did not announce.
func (t *tracker) noteMembers(found []proclist.Process) {
	t.drain(0) // an unread exit of the pid's last owner would absorb the registration
	for _, p := range found {
		// The kernel refuses another user's process, which is left to the mechanism
		// that found it.
		if !t.members[p.PID] && !isExiting(p.ID) && register(t.queue, p.PID) == nil {
			t.members[p.PID] = true
		}
	}
}

func (t *tracker) memberPIDs() []int {
	t.drain(0)
	return slices.Sorted(maps.Keys(t.members))
}

func (t *tracker) mayHaveMembers() bool {
	t.drain(0)
	return len(t.members) > 0
}

func (t *tracker) seeds(v systemView) ([]proclist.Process, error) {
	before := t.memberPIDs()
	members, err := findListed(func() ([]int, error) { return t.memberPIDs(), t.err })
	// One that has exited meanwhile may have left a successor. A seed that no
	// process can match tells the walk that the tree is still changing.
	for _, pid := range before {
		if !t.members[pid] {
			members = append(members, proclist.Process{ID: proclist.ID{PID: pid, Start: math.MaxUint64}, State: proclist.Zombie})
		}
	}
	return append(members, v.roots...), err
}

// bulkKill kills each member as soon as it is announced, newest first. That is
// quicker than a fork, so it catches a process that keeps changing its pid.
func (t *tracker) bulkKill(_ systemView, deadline time.Time) []proclist.Process {
	members, _ := t.seeds(systemView{}) // the walk that follows meets the same errors
	members = slices.DeleteFunc(members, isZombie)
	refused := 0
	var last proclist.Process
	for waiting := t.memberPIDs(); len(t.members) > refused && time.Now().Before(deadline); {
		if len(waiting) == 0 {
			waiting = t.drain(time.Until(deadline))
			continue
		}
		waiting = append(waiting, t.drain(0)...)
		pid := waiting[len(waiting)-1]
		if waiting = waiting[:len(waiting)-1]; !t.members[pid] {
			continue
		}
		if err := kernel.KillByPID(pid); errors.Is(err, unix.EPERM) {
			refused++
		} else if err == nil && len(members) == 0 {
			last = proclist.Process{ID: proclist.ID{PID: pid}, UID: -1}
		}
	}
	if last.PID != 0 { // it could never be looked up, but the kill must still be reported
		members = append(members, last)
	}
	return slices.DeleteFunc(members, func(p proclist.Process) bool { return t.members[p.PID] })
}

func (t *tracker) close() error {
	close(t.closed)
	queue := t.queue
	t.queue = -1
	return os.NewSyscallError("close", unix.Close(queue))
}
