package waits

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treesize"
	"github.com/atfrun/atfrun/proclist"
)

// Repeats are the processes of a large tree that need no close look, by pid. No report
// draws them, and each waits just as some earlier ones do.
//
// A repeat has one thread, which waits for a timer, a signal or a child. Two processes that
// wait for a file or a lock can look alike while only one is stuck, so neither is a repeat.
type Repeats map[int]Repeat

// A Repeat is what is known of a process that is like earlier ones.
type Repeat struct {
	// WaitingIn is as in [proclist.Usage].
	WaitingIn string
	kind      model.WaitKind
}

// Has reports whether the process is a repeat.
func (r Repeats) Has(pid int) bool {
	_, has := r[pid]
	return has
}

// FindRepeats compares the processes of a tree, which are listed parents first. Of most it
// reads only where they wait in the kernel. It takes no longer than limit.
func FindRepeats(processes []proclist.Process, limit time.Duration) Repeats {
	if len(processes) <= treesize.MaxDrawn {
		return nil
	}
	ctx := context.Background()
	crowds := crowdsAmong(processes, gather(ctx, limit/2, processes, waitingIn))
	repeats := Repeats{}
	for i, repeat := range gather(ctx, limit/2, crowds, readExample) {
		if repeat.WaitingIn != "" {
			for _, p := range crowds[i].processes[treesize.MaxSimilar:] {
				repeats[p.PID] = repeat
			}
		}
	}
	return repeats
}

// A crowd is more than treesize.MaxSimilar sleeping processes that look alike. Any that a report
// draws are among its first treesize.MaxSimilar.
type crowd struct {
	waitingIn string
	processes []proclist.Process
}

func crowdsAmong(processes []proclist.Process, waitingIn []string) (crowds []crowd) {
	type look struct {
		name, waitingIn string
		state           proclist.State
	}
	lookOf := func(i int) look { return look{processes[i].Name, waitingIn[i], processes[i].State} }
	children := treesize.ChildrenOf(processes, func(p *proclist.Process) (pid, parent int) { return p.PID, p.Parent })
	hasDrawnChild := map[int]bool{}
	for _, drawn := range treesize.Prune(children, treesize.MaxDrawn, lookOf) {
		for _, i := range drawn {
			hasDrawnChild[processes[i].Parent] = true
		}
	}
	type likeness struct {
		look
		// parent is -1 in the parts of the tree that are not drawn.
		parent, threads int
	}
	alike := map[likeness][]proclist.Process{}
	for i, p := range processes {
		like := likeness{lookOf(i), -1, p.Threads}
		if hasDrawnChild[p.Parent] {
			like.parent = p.Parent
		}
		alike[like] = append(alike[like], p)
	}
	for like, members := range alike {
		if len(members) > treesize.MaxSimilar && like.threads == 1 && like.state == proclist.Sleeping && like.waitingIn != "" {
			crowds = append(crowds, crowd{like.waitingIn, members})
		}
	}
	return crowds
}

// readExample returns what holds for all of a crowd, or nothing if each must be read.
func readExample(ctx context.Context, c crowd) Repeat {
	for _, p := range c.processes[:treesize.MaxSimilar] {
		threads := readProcess(ctx, p).threads
		// One that has moved on since it was compared says nothing of the others.
		if len(threads) == 1 && holdsForAll(threads[0].kind, c.waitingIn) && waitingIn(ctx, p) == c.waitingIn {
			return Repeat{c.waitingIn, threads[0].kind}
		}
	}
	return Repeat{}
}

// holdsForAll reports whether kind is a simple wait that every process waiting in that part of
// the kernel shares. A poll or select on no files is a sleep, but looks like one on a socket.
func holdsForAll(kind model.WaitKind, waitingIn string) bool {
	if kind == model.WaitSleep {
		return strings.Contains(waitingIn, "nanosl") || waitingIn == "nanslp"
	}
	return isSimpleWait(kind)
}

// isSimpleWait reports whether a wait is for a timer, a signal or a child.
func isSimpleWait(kind model.WaitKind) bool {
	return slices.Contains([]model.WaitKind{model.WaitSleep, model.WaitSignal, model.WaitChild}, kind)
}

// onTimers returns the repeats that sleep on a timer, and so cannot be part of a deadlock.
func (r Repeats) onTimers() Repeats {
	sleepers := maps.Clone(r)
	maps.DeleteFunc(sleepers, func(_ int, repeat Repeat) bool { return repeat.kind != model.WaitSleep })
	return sleepers
}
