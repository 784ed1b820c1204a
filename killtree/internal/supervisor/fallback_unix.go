//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A fallbackKill is the result of the owner's own kill of a tree whose supervisor died.
type fallbackKill struct {
	outcome walk.Outcome
	err     error
}

// handleExit runs when the supervisor's socket closes, expectedly or not. It waits
// for the supervisor to exit, kills any tree that it left, and fails the roots
// that were still running.
func (c *Client) handleExit() {
	c.socket.Close()
	// The supervisor's children get a new parent only once it has exited.
	status, exited := c.awaitExit()
	clients.remove(c)
	scope.RemoveStale(c.Tag)

	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(c.gone)
	c.unreaped = !exited
	rootErr := errors.New("the command could not be ended")
	if !c.ready {
		c.exitErr = c.endedAtLaunch(status)
	} else if !c.idle && !c.closing {
		rootErr = fmt.Errorf("%w (%s)", ErrDied, c.describeEnd(status))
		c.exitErr = rootErr
		outcome, err := c.endOrphanedTree()
		c.noteWarnings(outcome.Warnings)
		c.fallback = &fallbackKill{outcome, errors.Join(rootErr, err)}
	}
	for _, root := range c.running {
		root.Finish(0, rootErr)
	}
	c.running, c.idle = nil, true
	switch {
	case c.StandIn:
	case exited:
		_ = c.process.Wait() // its status is known, and a fallback kill may have reaped it
	default:
		go c.process.Wait() //nolint:errcheck // it was killed
	}
}

func (c *Client) endOrphanedTree() (walk.Outcome, error) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	// Only under the reaper strategy do a supervisor's orphans reach us all at once,
	// when it dies. Under a weaker strategy, an orphan of ours may have come from
	// any slot at any time.
	adopted := c.Strategy.Has(scope.Reaper) && registry.adopting
	abandoned := scope.Abandoned{Supervisor: c.process.Process.Pid, Strategy: c.Strategy, Tag: c.Tag, Roots: c.roots}
	candidateOrphans := func() []proclist.Process { return registry.candidateOrphans(abandoned.Supervisor, c.roots) }
	if c.unreaped { // it may still have its children
		abandoned.Children = c.children()
	}
	if adopted && registry.allOrphansAreFromSupervisors() {
		if !c.unreaped {
			registry.inheritOrphansOf(c)
		}
		abandoned.Orphans = candidateOrphans
		abandoned.KillUnlisted = func() bool { return killUnlisted(candidateOrphans) }
	}
	outcome, err := scope.KillAbandoned(abandoned)
	if adopted && abandoned.Orphans == nil {
		for _, orphan := range candidateOrphans() {
			if orphan.State != proclist.Zombie {
				outcome.Survivors = append(outcome.Survivors, walk.Survivor{
					Process: orphan, Cause: "left alone: its supervisor died, and nothing shows whose it is",
				})
			}
		}
	}
	return outcome, err
}

func (c *Client) describeEnd(status syscall.WaitStatus) string {
	if c.killedFor != "" {
		return "SIGKILL, sent because it " + c.killedFor
	}
	if status.Signaled() {
		return fmt.Sprintf("signal %d", status.Signal())
	}
	// A process of the tree may have opened the supervisor's stderr, and keep it from ending.
	lines, line := make(chan string, 1), ""
	go func() { lines <- c.firstStderrLine() }()
	select {
	case line = <-lines:
	case <-time.After(2 * time.Second):
	}
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %s", status.ExitStatus(), line), ": ")
}
