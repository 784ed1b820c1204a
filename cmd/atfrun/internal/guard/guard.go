// Package guard runs one command as though the caller had run it directly, but
// under a deadline, and leaves nothing of it behind.
package guard

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// Options say what to run, and for how long.
type Options struct {
	Argv     []string
	Strategy killtree.Strategy
	// Timeout is 0 for no limit.
	Timeout time.Duration
	// Grace is how long the tree has between SIGTERM and SIGKILL. At 0 there is no SIGTERM.
	Grace time.Duration
	// Expected are killed like the rest, but are not leaks.
	Expected []*proclist.Matcher
}

// An Outcome is how a command and its tree ended.
type Outcome struct {
	// Exit is nil if the command itself could not be ended.
	Exit     *model.Exit
	TimedOut bool
	// Hang is the tree as it stood at the deadline.
	Hang model.Census
	treewatch.EndReport
}

// Run runs the command with our standard streams and inherited descriptors, and
// passes signals on to it. When it returns, all but the survivors are gone.
func Run(opts Options) (Outcome, error) {
	files := inheritedFiles()
	relay := newRelay()
	defer relay.close()
	cmd, tree, err := start(opts.Argv, files, opts.Strategy)
	if err != nil {
		return Outcome{}, err
	}
	defer tree.Close()

	var (
		outcome Outcome
		clock   treewatch.Clock
		listErr error
	)
	end := treewatch.EndOptions{Expected: opts.Expected, Grace: opts.Grace}
	switch wait(tree, relay, &clock, opts) {
	case treewatch.Exited:
		end.FindLeaks = true
	case treewatch.Deadline:
		var members []proclist.Process
		members, listErr = tree.Processes()
		outcome.TimedOut, outcome.Hang = true, treewatch.Describe(members)
	default:
		end.Grace = 0 // the grace period has already passed
	}
	var killErr, waitErr error
	outcome.EndReport, killErr = treewatch.End(context.Background(), tree, &clock, end)
	if outcome.Survivors.Count() > 0 {
		killErr = nil // the list of survivors already reports this
	}
	outcome.Exit, waitErr = reap(tree, cmd, outcome.Survivors)
	return outcome, errors.Join(listErr, killErr, waitErr)
}

// wait passes signals on until the command exits or the deadline comes. It
// returns an interrupt if the command outlasts its grace after SIGTERM or SIGHUP.
func wait(tree *killtree.Tree, relay *relay, clock *treewatch.Clock, opts Options) treewatch.StopReason {
	graceOver, stopped := make(chan struct{}), make(chan treewatch.StopReason, 1)
	startGrace := sync.OnceFunc(func() { time.AfterFunc(opts.Grace, func() { close(graceOver) }) })
	go func() {
		stop, _ := treewatch.Watch{Done: tree.Done(), Interrupt: graceOver, Limit: opts.Timeout}.Wait(clock, clock.Now())
		stopped <- stop
	}()
	for {
		select {
		case stop := <-stopped:
			return stop
		case sig := <-relay.signals:
			relay.forward(tree, sig)
			if (sig == syscall.SIGTERM || sig == syscall.SIGHUP) && opts.Grace > 0 {
				startGrace()
			}
		}
	}
}

func reap(tree *killtree.Tree, cmd *exec.Cmd, survivors model.Census) (*model.Exit, error) {
	if slices.ContainsFunc(survivors.Processes, func(p model.Process) bool { return p.PID == tree.PID() }) {
		return nil, nil
	}
	if err := tree.Wait(); cmd.ProcessState == nil {
		return nil, err
	}
	return new(treewatch.ExitOf(cmd.ProcessState.Sys().(syscall.WaitStatus))), nil
}
