//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A rescue is what the owner did about the tree of a supervisor that died.
type rescue struct {
	outcome walk.Outcome
	err     error
}

// bury follows the end of the supervisor's messages, expected or not.
func (c *Client) bury() {
	c.socket.Close()
	// Its children have a new parent only once it has exited.
	status, _ := kernel.AwaitExit(c.process.Process.Pid)
	scope.Sweep(c.Tag)

	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(c.gone)
	lost := errors.New("the command could not be ended")
	if !c.ready {
		c.death = errors.New("cannot start a supervisor: it ended with " + c.describeEnd(status))
	} else if !c.idle && !c.closing {
		lost = fmt.Errorf("%w (%s)", ErrDied, c.describeEnd(status))
		c.death = lost
		outcome, err := c.endOrphanedTree()
		c.noteWarnings(outcome.Warnings)
		c.rescued = &rescue{outcome, errors.Join(lost, err)}
	}
	for _, root := range c.running {
		root.Finish(0, lost)
	}
	c.running, c.idle = nil, true
	if !c.StandIn {
		_ = c.process.Wait() // its status is known, and a rescue may have reaped it
	}
}

func (c *Client) endOrphanedTree() (walk.Outcome, error) {
	family.mu.Lock()
	defer family.mu.Unlock()
	// Only a reaper's orphans come to us all at once and from nowhere else.
	// Under a weaker strategy our strays may be any slot's, from any time.
	adopted := c.Strategy.Has(scope.Reaper) && family.adopting
	abandoned := scope.Abandoned{Supervisor: c.process.Process.Pid, Strategy: c.Strategy, Tag: c.Tag, Roots: c.roots}
	strays := func() []proclist.Process { return family.strays(abandoned.Supervisor, c.roots) }
	if adopted && family.knowsOrigins() {
		family.takeOverFrom(c)
		abandoned.Orphans = strays
	}
	outcome, err := scope.KillAbandoned(abandoned)
	if adopted && abandoned.Orphans == nil {
		for _, stray := range strays() {
			if stray.State != proclist.Zombie {
				outcome.Survivors = append(outcome.Survivors, walk.Survivor{
					Process: stray, Cause: "left alone: its supervisor died, and nothing shows whose it is",
				})
			}
		}
	}
	return outcome, err
}

func (c *Client) describeEnd(status syscall.WaitStatus) string {
	if status.Signaled() {
		return fmt.Sprintf("signal %d", status.Signal())
	}
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", status.ExitStatus(), c.lastWords()), ": ")
}
