package killtree

import (
	"context"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// exitGracePeriod is how long a process gets to finish exiting by itself.
	exitGracePeriod = 100 * time.Millisecond
	// maxExitWait bounds the wait on a machine too busy to let the process run.
	maxExitWait = 2 * time.Second

	minPollInterval = time.Millisecond
	maxPollInterval = 20 * time.Millisecond
)

// leftovers waits for exiting processes to finish, then freezes and returns the rest.
func leftovers(controller scope.Controller) ([]proclist.Process, error) {
	var allowed time.Duration
	initialCPU := map[proclist.ID]time.Duration{}
	began := time.Now()
	for pause := minPollInterval; allowed < exitGracePeriod && time.Since(began) < maxExitWait; pause = min(2*pause, maxPollInterval) {
		members, err := controller.Members(scope.WholeTree)
		if len(members) == 0 || err != nil {
			return members, err
		}
		// Time that a process spends waiting for a CPU does not count against it.
		if !slices.ContainsFunc(members, func(p proclist.Process) bool { return waitingForCPU(p, initialCPU) }) {
			allowed += pause
		}
		time.Sleep(pause)
	}
	frozen, err := controller.Freeze()
	return slices.DeleteFunc(frozen, func(p proclist.Process) bool { return p.State == proclist.Exiting }), err
}

// waitingForCPU reports whether p is ready to run and has not yet had
// exitGracePeriod of CPU time.
func waitingForCPU(p proclist.Process, initialCPU map[proclist.ID]time.Duration) bool {
	if p.State != proclist.Running && p.State != proclist.Blocked && p.State != proclist.Exiting {
		return false
	}
	usage, err := p.Usage()
	if err != nil {
		return true
	}
	if _, seen := initialCPU[p.ID]; !seen {
		initialCPU[p.ID] = usage.CPU
	}
	return usage.CPU-initialCPU[p.ID] < exitGracePeriod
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
