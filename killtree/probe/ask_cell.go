package probe

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

// experiment is the general experiment, for one cell.
func (c cell) experiment(cores *coreDumps) experiment {
	return experiment{
		name:        c.name(),
		question:    c.question(),
		needs:       c.check,
		trial:       func(l *lab) outcome { return c.send(l, cores).outcome() },
		controlText: "The same steps without the signal have no effect.",
		control:     func(l *lab) outcome { return c.sendNothing(l).outcome() },
		controlWant: noEffect,
	}
}

// An effect is something that a signal was seen to do, or that became of it.
type effect string

const (
	dies         effect = "dies"
	dumpsCore    effect = "dumps core"
	stops        effect = "stops"
	continues    effect = "continues"
	leavesVfork  effect = "leaves vfork"
	handlerRuns  effect = "handler runs"
	discarded    effect = "discarded"
	staysPending effect = "stays pending"
)

// A step is what the lab did last before an effect.
type step string

const (
	atOnce       step = ""
	afterVfork   step = " after vfork"
	afterCont    step = " after SIGCONT"
	afterUnblock step = " after unblocking"
)

// A history is what followed a signal, in order.
type history struct {
	killErr error
	effects []timedEffect
}

type timedEffect struct {
	effect
	step
}

const noEffect outcome = "no effect"

func (h history) has(e effect, s step) bool { return slices.Contains(h.effects, timedEffect{e, s}) }

func (h history) hasEver(e effect) bool {
	return slices.ContainsFunc(h.effects, func(seen timedEffect) bool { return seen.effect == e })
}

func (h history) outcome() outcome {
	if h.killErr != nil {
		return "kill " + signalOutcome(h.killErr)
	}
	if len(h.effects) == 0 {
		return noEffect
	}
	var words []string
	for _, e := range h.effects {
		words = append(words, string(e.effect)+string(e.step))
	}
	return outcome(strings.Join(words, ", "))
}

// vforkStopWindow allows for FreeBSD, where a parent in vfork looks once a second
// whether it should stop. A quicker end of the vfork would seem to be the cause.
const vforkStopWindow = 1500 * time.Millisecond

// send sends the signal to a new target, and then takes away, one at a time,
// whatever may be holding the signal back.
func (c cell) send(l *lab, cores *coreDumps) history {
	defer cores.empty()
	t := l.startTarget(c, cores)
	defer t.close()
	if err := l.trySignal(t.process, c.signal); err != nil {
		return history{killErr: err}
	}
	if c.state == inVfork && c.disposition == byDefault && c.signal.stopsByDefault() {
		l.watchLong(vforkStopWindow, "a stop", func() bool { return l.state(t.process) != live })
	}
	f := follower{target: t, owed: true}
	f.look(atOnce)
	f.releaseAll()
	return f.history
}

// sendNothing takes the steps of send without the signal.
func (c cell) sendNothing(l *lab) history {
	t := l.startTarget(c, nil)
	defer t.close()
	f := follower{target: t}
	f.look(atOnce)
	// Continuing the target would be sending the very signal that is left out.
	if c.signal != sigCont || c.state != whileStopped {
		f.releaseAll()
	}
	return f.history
}

// A follower writes the history of one target.
type follower struct {
	*target
	history history
	// owed is true while the signal has been sent, and has neither acted nor gone.
	owed bool
}

func (f *follower) releaseAll() {
	if f.last.inVfork {
		f.releaseFromVfork()
		f.look(afterVfork)
	}
	f.continueIfStopped()
	if f.cell.disposition == blocked && f.last.state == live {
		f.request(requestUnblock)
		f.look(afterUnblock)
		f.continueIfStopped()
	}
	if f.last.pending {
		f.add(staysPending, atOnce)
	}
}

func (f *follower) continueIfStopped() {
	if f.last.state == stopped {
		f.lab.signal(f.process, sigCont)
		f.look(afterCont)
	}
}

// look waits for the target to come to rest after a step, and records what has changed.
func (f *follower) look(s step) {
	if f.cell.state == asZombie {
		if status := f.lab.reap(f.process); status != nil && !status.Success() {
			f.add("its exit status changes", s)
		}
		return
	}
	before := f.last
	f.settle()
	f.compare(before, f.last, s)
}

func (f *follower) compare(before, now sighting, s step) {
	switch {
	case before.state == stopped && now.state == live && s != afterCont:
		f.add(continues, s)
		f.owed = f.owed && f.cell.signal != sigCont // which has done its work, unless it is also pending
	case before.inVfork && !now.inVfork && now.state == live && s != afterVfork:
		f.add(leavesVfork, s)
	}
	if now.caught && !before.caught {
		f.delivered(handlerRuns, s)
	}
	switch {
	case now.state == dead:
		f.delivered(f.death(), s)
	case now.state == stopped && (before.state != stopped || s == afterCont):
		f.delivered(stops, s)
	}
	if f.owed && !now.pending {
		f.add(discarded, s)
	}
	// FreeBSD still shows as pending the signal that has stopped a parent in vfork.
	f.owed = now.pending && !f.history.hasEver(stops)
}

func (f *follower) add(e effect, s step) {
	f.history.effects = append(f.history.effects, timedEffect{e, s})
}

// delivered records an effect of the signal. The signal was then not discarded,
// even if the kernel did not show it as pending.
func (f *follower) delivered(e effect, s step) {
	f.owed = false
	f.history.effects = slices.DeleteFunc(f.history.effects, func(e timedEffect) bool { return e.effect == discarded })
	f.add(e, s)
}

// death reaps the target. A death of anything but the cell's signal is no answer.
func (f *follower) death() effect {
	end := f.lab.reap(f.process)
	if end == nil {
		return dies
	}
	status := end.Sys().(syscall.WaitStatus)
	if number, _ := f.cell.signal.number(); !status.Signaled() || status.Signal() != number {
		f.lab.fail(fmt.Errorf("the target did not die of %s: %s", f.cell.signal, end))
	}
	if status.CoreDump() {
		return dumpsCore
	}
	return dies
}
