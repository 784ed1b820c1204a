// Package waits finds out what the processes of a hung tree wait for, and whether
// they are deadlocked. It only reads: it neither signals nor attaches to a process.
//
// Each system's files read plain facts (facts.go). Pure code turns those into waits
// (resolve.go), and into a graph of who can release whom (deadlock.go, graph.go).
//
// A cycle is called a deadlock only if no thread in it has a timeout, whatever could
// release one of them is stuck too, and a second look finds that none has run. Only a
// signal can then end it, or a stranger that opens one of its FIFOs.
//
// On Linux a cycle may pass through children, pipes, FIFOs, flock, POSIX and OFD locks,
// mutexes and joins. Where a thread's system call cannot be read (under Yama's ptrace_scope
// 2 without root, or 3, and in a 32-bit program), its files are only probable, and the name
// of a FIFO being opened, a timeout and a mutex's owner are unknown. Cycles through OFD
// locks and mutexes are then not proved. FreeBSD does not tell who holds a flock. On macOS
// and Windows only the load and the sockets are read, by gopsutil, which on macOS runs lsof.
package waits

import (
	"context"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// explainLimit is for all of [Explain], which takes a small part of it unless the
	// machine is starved. Each step of reading gets at most a third, so that one that
	// sticks in the kernel leaves time for the others.
	explainLimit = 6 * time.Second
	// growingLimit is for a tree that passed a limit, and goes on growing while it is read.
	growingLimit = 300 * time.Millisecond
	// sampleTime is how long a running process is watched.
	sampleTime = 200 * time.Millisecond
	// lookAgainAfter gives a thread that was about to move the time to do so.
	lookAgainAfter = 20 * time.Millisecond
)

// A Lister lists the processes of a tree.
type Lister func() ([]proclist.Process, error)

// Explain adds waits and deadlocks to a hang whose tree describes processes, in the same
// order. None of them may have been signalled yet. It calls list to check that the tree
// has no other process. If ctx has a deadline, Explain takes at most half the time that
// is left. What cannot be read in time is left out. Most repeats get only a kind of wait.
func Explain(ctx context.Context, hang *model.Hang, processes []proclist.Process, repeats Repeats, list Lister) {
	described := hang.Tree.Processes
	if len(described) == 0 || ctx.Err() != nil {
		return
	}
	growing := IsGrowing(hang.Cause)
	limit := choose(growing, growingLimit, explainLimit)
	if deadline, hurried := ctx.Deadline(); hurried {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	o := observer{tree: processes, described: processes[:len(described)], stepLimit: limit / 3}

	members, unread := o.readFirst(ctx, repeats)
	loads := make(chan map[int]int, 1)
	if growing {
		loads <- nil
	} else {
		go func() { loads <- o.sampleLoads(ctx, members) }()
	}
	first := resolve(o.readAround(ctx, members, unread))
	hang.Deadlocks = o.prove(ctx, first, list)

	load := <-loads
	for i, p := range members {
		into := &described[i]
		into.Load, into.Waits, into.Sockets = load[p.pid], first.waitsOf(p), p.sockets
		if unread.Has(p.pid) {
			into.Waits = []model.Wait{{Kind: unread[p.pid].kind, Guessed: true}}
		}
		if slices.ContainsFunc(into.Waits, namesFile) {
			into.Dir = p.dir
		}
	}
}

// IsGrowing reports whether a tree that is ended for cause takes more for as long as it runs.
func IsGrowing(cause model.HangCause) bool {
	return cause == model.CauseOutputLimit || cause == model.CauseMaxMemory || cause == model.CauseMaxProcesses
}

func namesFile(wait model.Wait) bool {
	return slices.ContainsFunc(wait.Files, func(file model.WaitedFile) bool { return file.Path != "" || file.Kind == model.FileSocket })
}

// prove returns the deadlocks that two looks agree on. One look is not enough, since it
// reads the threads one after another: each may have been waiting at a different moment.
func (o observer) prove(ctx context.Context, first *resolved, list Lister) []model.Deadlock {
	suspects := first.suspects()
	if len(suspects) == 0 || !pause(ctx, lookAgainAfter) {
		return nil
	}
	// The first look's files were read after its threads and before those of the second.
	// So a thread that has not run between the two had just those files.
	second := *first.facts
	// The repeats are read too, since one may be a tracee that can end its tracer's wait.
	second.members = o.readMembers(ctx, func(int) bool { return false })
	second.wholeTree = second.wholeTree && within(ctx, o.stepLimit, func() bool {
		now, err := list()
		return err == nil && o.includesAll(now)
	})
	return resolve(&second).deadlocks(suspects)
}

func (o observer) includesAll(processes []proclist.Process) bool {
	known := make(map[proclist.ID]bool)
	for _, p := range o.described {
		known[p.ID] = true
	}
	return !slices.ContainsFunc(processes, func(p proclist.Process) bool { return !known[p.ID] })
}

// sampleLoads returns the percentage of a processor that each running process uses, by pid.
func (o observer) sampleLoads(ctx context.Context, members []process) map[int]int {
	var running []proclist.ID
	for i, p := range o.described {
		if p.State == proclist.Running || p.State == proclist.Unknown || members[i].runs() {
			running = append(running, p.ID)
		}
	}
	if len(running) == 0 {
		return nil
	}
	before := gather(ctx, o.stepLimit, running, sampleOf)
	// Among a thousand sleepers some are always just waking. They are not worth the whole wait.
	if !pause(ctx, lookAgainAfter) || !anyBusy(before, gather(ctx, o.stepLimit, running, sampleOf)) || !pause(ctx, sampleTime-lookAgainAfter) {
		return nil
	}
	loads := make(map[int]int)
	for i, after := range gather(ctx, o.stepLimit, running, sampleOf) {
		if !before[i].at.IsZero() && after.used > before[i].used {
			loads[running[i].PID] = int(100 * (after.used - before[i].used) / after.at.Sub(before[i].at))
		}
	}
	return loads
}

// A sample is the processor time that a process had used at one moment. It is zero if that could not be read.
type sample struct {
	used    time.Duration
	at      time.Time
	resting bool
}

func sampleOf(_ context.Context, id proclist.ID) sample {
	usage, err := id.Usage()
	if err != nil {
		return sample{}
	}
	activity, err := id.Activity()
	return sample{usage.CPU, time.Now(), err == nil && !activity.Runnable}
}

// anyBusy reports whether a process has used processor time between its samples, or may want some now.
func anyBusy(before, after []sample) bool {
	for i, now := range after {
		if !now.at.IsZero() && (now.used > before[i].used || !now.resting) {
			return true
		}
	}
	return false
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
