// Package guard runs one command as though the caller had run it directly, but
// under a deadline, and leaves nothing of it behind.
package guard

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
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
	// Leaks outlived the command, and were killed.
	Leaks     model.Census
	Survivors model.Census
	// Warnings are those of [killtree.Report].
	Warnings []string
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

	var outcome Outcome
	var listErr error
	var left []proclist.Process
	end := wait(tree, relay, opts)
	switch end {
	case exited:
		left, listErr = tree.Leftovers()
		outcome.Leaks = leaks(left, opts.Expected)
		terminate(tree, opts.Grace)
	case timedOut:
		var members []proclist.Process
		members, listErr = tree.Processes()
		outcome.TimedOut, outcome.Hang = true, runner.Describe(members)
		terminate(tree, opts.Grace)
	case graceOver:
	}
	killed, killErr := tree.Kill()
	if end == exited && len(left) == 0 && killErr == nil {
		// A process that keeps changing its pid may be caught only by the kill.
		outcome.Leaks = runner.Describe(slices.DeleteFunc(killed.Killed, func(p proclist.Process) bool { return p.State >= proclist.Exiting }))
	}
	outcome.Survivors, outcome.Warnings = runner.DescribeSurvivors(killed.Survivors), killed.Warnings
	if len(killed.Survivors) > 0 {
		killErr = nil // the census says it better
	}
	var waitErr error
	outcome.Exit, waitErr = reap(tree, cmd, killed.Survivors)
	return outcome, errors.Join(listErr, killErr, waitErr)
}

type ending uint8

const (
	exited ending = iota
	timedOut
	// graceOver means that the command outlasted its grace after a signal that we passed on.
	graceOver
)

func wait(tree *killtree.Tree, relay *relay, opts Options) ending {
	var deadline, grace <-chan time.Time
	if opts.Timeout > 0 {
		deadline = time.After(opts.Timeout)
	}
	for {
		select {
		case <-tree.Done():
			return exited
		case <-deadline:
			return timedOut
		case <-grace:
			return graceOver
		case sig := <-relay.signals:
			relay.pass(tree, sig)
			if (sig == syscall.SIGTERM || sig == syscall.SIGHUP) && opts.Grace > 0 && grace == nil {
				grace = time.After(opts.Grace)
			}
		}
	}
}

func leaks(left []proclist.Process, expected []*proclist.Matcher) model.Census {
	return runner.Describe(slices.DeleteFunc(left, func(p proclist.Process) bool {
		return slices.ContainsFunc(expected, func(m *proclist.Matcher) bool { return m.Match(p.ID) })
	}))
}

func terminate(tree *killtree.Tree, grace time.Duration) {
	if grace > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		_ = tree.Terminate(ctx) // Kill follows, and tells of whatever is left
	}
}

func reap(tree *killtree.Tree, cmd *exec.Cmd, survivors []killtree.Survivor) (*model.Exit, error) {
	if slices.ContainsFunc(survivors, func(s killtree.Survivor) bool { return s.PID == tree.PID() }) {
		return nil, nil
	}
	if err := tree.Wait(); cmd.ProcessState == nil {
		return nil, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return &model.Exit{Signal: int(status.Signal()), CoreDumped: status.CoreDump()}, nil
	}
	return &model.Exit{Code: cmd.ProcessState.ExitCode()}, nil
}
