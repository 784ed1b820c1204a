package treewatch

import (
	"cmp"
	"fmt"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
)

const (
	// The pause between two samples is a multiple of what the last one took, so that
	// sampling costs a small share of a processor: less of it for statistics alone.
	minSamplePause, maxSamplePause   = 100 * time.Millisecond, 2 * time.Second
	pauseWithLimits, pauseForFigures = 10, 100
	// sampleLimit is how long a sample is waited for, since reading a process can block.
	sampleLimit = 2 * time.Second
)

// Limits end a command before its deadline. A zero field is no limit.
type Limits struct {
	killtree.Limits
	// Idle is how long the tree may print nothing and use next to no processor time.
	Idle time.Duration
}

// Excess says how a tree passed the limit that stop stands for, as "used more than 1G of
// memory (limited by cgroup)", or returns "" if it stands for none. limitedBy is from [Meter.Begin].
func (l Limits) Excess(stop StopReason, limitedBy string) string {
	switch stop {
	case TooMuchMemory:
		return fmt.Sprintf("used more than %v of memory (limited by %s)", model.Size(l.Memory), limitedBy)
	case TooManyProcesses:
		return fmt.Sprintf("had more than %d processes (limited by %s)", l.Processes, limitedBy)
	case Idle:
		return fmt.Sprintf("was idle for %v, with no output and next to no processor time", l.Idle)
	}
	return ""
}

// A Meter samples a tree while a command is waited for. The samples give the tree's
// peak memory, and tell when it has passed a limit.
type Meter struct {
	Tree   Tree
	Limits Limits
	// Printed returns a number that changes whenever the tree prints something.
	Printed func() int64
}

// Begin gives the tree the limits, for a command that is about to start or has just done
// so. It returns the value for [model.Usage.LimitedBy].
func (m Meter) Begin() (limitedBy string) {
	if m.Limits.Limits == (killtree.Limits{}) {
		return ""
	}
	if enforcer := m.Tree.SetLimits(m.Limits.Limits); enforcer != 0 {
		return enforcer.String()
	}
	return "sampling"
}

// Wait is [Watch.Wait] under the limits too. passed is the limit that the tree has passed, or
// Exited for none. It is set after an exit too, which the kernel's refusal may have caused.
func (m Meter) Wait(w Watch, clock *Clock, began time.Time) (stop, passed StopReason, elapsed time.Duration) {
	metered, over := make(chan StopReason, 1), make(chan struct{})
	// Most commands have exited before the first sample, and so need no goroutine.
	sampling := time.AfterFunc(minSamplePause, func() { m.sample(clock, metered, over) })
	w.metered = metered
	stop, elapsed = w.Wait(clock, began)
	sampling.Stop()
	close(over)
	switch {
	case stop >= Idle:
		passed = stop
	case stop != Interrupt && m.Limits.Limits != (killtree.Limits{}):
		passed = excessOf(measure(m.Tree))
	}
	return stop, passed, elapsed
}

func (m Meter) sample(clock *Clock, metered chan<- StopReason, over <-chan struct{}) {
	factor := time.Duration(pauseWithLimits)
	if m.Limits == (Limits{}) {
		factor = pauseForFigures
	}
	idle := idleWatch{limit: m.Limits.Idle}
	for {
		began := clock.Now()
		usage, err := m.Tree.Usage()
		stop := excessOf(usage)
		if m.Limits.Idle > 0 && err == nil && idle.add(clock.Now(), usage, m.Printed()) {
			stop = cmp.Or(stop, Idle)
		}
		if stop != Exited {
			metered <- stop
			return
		}
		select {
		case <-over:
			return
		case <-time.After(min(max(factor*clock.Now().Sub(began), minSamplePause), maxSamplePause)):
		}
	}
}

// measure takes one sample, or returns nothing if that gets stuck.
func measure(tree Tree) killtree.Usage {
	measured := make(chan killtree.Usage, 1)
	go func() {
		usage, _ := tree.Usage() // the kill reports the same error
		measured <- usage
	}()
	select {
	case usage := <-measured:
		return usage
	case <-time.After(sampleLimit):
		return killtree.Usage{}
	}
}

// excessOf returns Exited if the tree is within its limits.
func excessOf(usage killtree.Usage) StopReason {
	switch {
	case usage.OverMemory:
		return TooMuchMemory
	case usage.OverProcesses:
		return TooManyProcesses
	}
	return Exited
}
