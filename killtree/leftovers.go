package killtree

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// exitGracePeriod is how long a process gets to finish exiting by itself.
	exitGracePeriod = 100 * time.Millisecond
	// maxExitWait bounds the wait on a busy machine, during which a fork bomb grows.
	maxExitWait = 2 * time.Second
	// On FreeBSD a neighbour's forks can starve the tree, and this process too, for
	// seconds. So a round of the wait is not counted if the tree wanted a CPU and got
	// none, and counts as maxRoundTime at most if the tree did not grow. All rounds
	// together still end after maxStarvedWait.
	maxRoundTime   = 200 * time.Millisecond
	maxStarvedWait = 15 * time.Second

	minPollInterval = time.Millisecond
	maxPollInterval = 20 * time.Millisecond
)

// leftovers waits for exiting processes to finish, then freezes and returns the rest.
func leftovers(controller scope.Controller) ([]proclist.Process, error) {
	var (
		allowed, counted time.Duration
		previousCPU      cpuTimes
		previousSize     = math.MaxInt
		initialCPU       = cpuTimes{}
		deadline         = time.Now().Add(maxStarvedWait)
	)
	for pause := minPollInterval; allowed < exitGracePeriod && counted < maxExitWait && time.Now().Before(deadline); pause = min(2*pause, maxPollInterval) {
		roundBegan := time.Now()
		members, err := controller.Members(scope.WholeTree)
		if len(members) == 0 || err != nil {
			return members, err
		}
		cpu := cpuOfActive(members)
		// Time that a process spends waiting for a CPU does not count against it.
		if !cpu.anyBelowGrace(initialCPU) {
			allowed += pause
		}
		time.Sleep(pause)
		if starved := maps.Equal(cpu, previousCPU) && slices.ContainsFunc(members, isRunning); len(members) > previousSize {
			counted += time.Since(roundBegan)
		} else if !starved {
			counted += min(time.Since(roundBegan), maxRoundTime)
		}
		previousCPU, previousSize = cpu, len(members)
	}
	frozen, err := controller.Freeze()
	return slices.DeleteFunc(frozen, func(p proclist.Process) bool { return p.State == proclist.Exiting }), err
}

func isRunning(p proclist.Process) bool { return p.State == proclist.Running }

// cpuTimes holds the CPU time that processes have used.
type cpuTimes map[proclist.ID]time.Duration

// cpuOfActive returns the CPU times of the members that are not asleep or stopped.
func cpuOfActive(members []proclist.Process) cpuTimes {
	times := cpuTimes{}
	for _, p := range members {
		if p.State == proclist.Running || p.State == proclist.Blocked || p.State == proclist.Exiting {
			usage, _ := p.Usage() // one that cannot be read counts as having had none
			times[p.ID] = usage.CPU
		}
	}
	return times
}

// anyBelowGrace reports whether one of the processes has had less than
// exitGracePeriod of CPU time since it was first seen. It adds new ones to initial.
func (t cpuTimes) anyBelowGrace(initial cpuTimes) (below bool) {
	for id, cpu := range t {
		if _, seen := initial[id]; !seen {
			initial[id] = cpu
		}
		below = below || cpu-initial[id] < exitGracePeriod
	}
	return below
}

// terminate asks the processes to end and waits until they have, or ctx is done.
func terminate(ctx context.Context, controller scope.Controller, selection scope.Selection) error {
	if err := controller.Terminate(selection); err != nil {
		return err
	}
	for pause := minPollInterval; ; pause = min(2*pause, maxPollInterval) {
		if members, err := controller.Members(selection); len(members) == 0 || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
