package killtree

import (
	"context"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// dyingAllowance is the time that a process gets to finish dying by itself.
	dyingAllowance = 100 * time.Millisecond
	// starvedAllowance bounds the wait when a busy machine does not give it that.
	starvedAllowance = 2 * time.Second

	firstPoll = time.Millisecond
	lastPoll  = 20 * time.Millisecond
)

// leftovers waits for the dying to die, then freezes and returns the rest.
func leftovers(keeper scope.Keeper) ([]proclist.Process, error) {
	var allowed time.Duration
	cpuAtFirstSight := map[proclist.ID]time.Duration{}
	began := time.Now()
	for pause := firstPoll; allowed < dyingAllowance && time.Since(began) < starvedAllowance; pause = min(2*pause, lastPoll) {
		members, err := keeper.Members(scope.Whole)
		if len(members) == 0 || err != nil {
			return members, err
		}
		// Time in which a process only stood in line is not held against it.
		if !slices.ContainsFunc(members, func(p proclist.Process) bool { return starved(p, cpuAtFirstSight) }) {
			allowed += pause
		}
		time.Sleep(pause)
	}
	frozen, err := keeper.Freeze()
	return slices.DeleteFunc(frozen, func(p proclist.Process) bool { return p.State == proclist.Exiting }), err
}

// starved reports whether p wants to run and has not had its allowance of CPU.
func starved(p proclist.Process, cpuAtFirstSight map[proclist.ID]time.Duration) bool {
	if p.State != proclist.Running && p.State != proclist.Blocked && p.State != proclist.Exiting {
		return false
	}
	usage, err := p.Usage()
	if err != nil {
		return true
	}
	if _, seen := cpuAtFirstSight[p.ID]; !seen {
		cpuAtFirstSight[p.ID] = usage.CPU
	}
	return usage.CPU-cpuAtFirstSight[p.ID] < dyingAllowance
}

// terminate asks the processes to end and waits until they have, or ctx is done.
func terminate(ctx context.Context, keeper scope.Keeper, extent scope.Extent) error {
	if err := keeper.Terminate(extent); err != nil {
		return err
	}
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		if members, err := keeper.Members(extent); len(members) == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
