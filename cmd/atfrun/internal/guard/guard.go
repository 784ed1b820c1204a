// Package guard runs one command as though the caller had run it directly, but
// under a deadline, and leaves nothing of it behind.
package guard

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/internal/explain"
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
	// Limits may end the command sooner. With an idle limit its output passes through
	// pipes, since there is no other way to see it.
	Limits treewatch.Limits
	// Grace is how long the tree has between SIGTERM and SIGKILL. At 0 there is no SIGTERM.
	Grace time.Duration
	// Expected are killed like the rest, but are not leaks.
	Expected []*proclist.Matcher
	// Explain says what to find out about a tree that hangs. Run sets its Tools.
	Explain explain.Options
	// OnTerminate is called with the tree as it stood when the first SIGTERM came,
	// since SIGKILL may follow before Run returns. If it is nil, nothing is looked at.
	OnTerminate func(model.Hang)
}

// An Outcome is how a command and its tree ended.
type Outcome struct {
	// Exit is nil if the command itself could not be ended.
	Exit     *model.Exit
	Duration time.Duration
	// Excess says which of the Limits was passed, and how, or is "".
	Excess string
	// Hang is the tree as it stood at a limit, or nil if none was passed.
	Hang *model.Hang
	// Terminated is the tree that [Options.OnTerminate] was given, or nil.
	Terminated *model.Hang
	treewatch.EndReport
}

// Run runs the command with our standard streams and inherited descriptors, and
// passes signals on to it. When it returns, all but the survivors are gone.
func Run(opts Options) (Outcome, error) {
	files := inheritedFiles()
	relay := newRelay()
	defer relay.close()
	output := &outputs{stdout: os.Stdout, stderr: os.Stderr}
	if opts.Limits.Idle > 0 {
		output.countWrites(opts.Timeout)
	}
	cmd, tree, err := start(opts.Argv, output, files, opts.Strategy)
	if err != nil {
		return Outcome{}, err
	}
	defer tree.Close()

	g := &guard{opts: opts, tree: tree, meter: treewatch.Meter{Tree: tree, Limits: opts.Limits, Printed: output.printed}}
	limitedBy := g.meter.Begin()
	g.began = g.clock.Now()
	g.opts.Explain.Tools = explain.Tools{Strategy: tree.Strategy(), Clock: &g.clock}
	if weakness := tree.Strategy().Weakness(); weakness != "" {
		g.warnings = append(g.warnings, weakness)
	}
	var outcome Outcome
	end := treewatch.EndOptions{Expected: opts.Expected, Grace: opts.Grace}
	var stop, passed treewatch.StopReason
	switch stop, passed, outcome.Duration = g.wait(relay); stop {
	case treewatch.Exited:
		end.FindLeaks = true
	case treewatch.Interrupt:
		end.Grace = 0 // the grace period has already passed
	default:
		over := make(chan struct{})
		defer close(over)
		g.opts.Explain.Stopping = relay.stopRequested(over)
		outcome.Hang = g.explain(explain.CauseOf(context.Background(), stop))
	}
	var killErr, waitErr error
	outcome.EndReport, killErr = treewatch.End(context.Background(), tree, &g.clock, end)
	if outcome.Survivors.Count() > 0 {
		killErr = nil // the list of survivors already reports this
	}
	outcome.Terminated, outcome.Warnings = g.terminated, append(g.warnings, outcome.Warnings...)
	outcome.Excess, outcome.Usage.LimitedBy = opts.Limits.Excess(passed, limitedBy), limitedBy
	wasCut := outcome.Hang != nil || outcome.Terminated != nil
	if wasCut && output.piped {
		outlet.Hurry()
	}
	outcome.Exit, waitErr = reap(tree, cmd, outcome.Survivors)
	if !wasCut {
		waitErr = errors.Join(waitErr, output.err())
	}
	return outcome, errors.Join(killErr, waitErr)
}

// A guard is the state of one [Run].
type guard struct {
	opts       Options
	tree       *killtree.Tree
	meter      treewatch.Meter
	clock      treewatch.Clock
	began      time.Time
	terminated *model.Hang
	warnings   []string
}

// wait passes signals on until the command exits or a limit is passed. It
// returns an interrupt if the command outlasts its grace after SIGTERM or SIGHUP.
func (g *guard) wait(relay *relay) (stop, passed treewatch.StopReason, elapsed time.Duration) {
	graceOver, stopped := make(chan struct{}), make(chan struct{})
	startGrace := sync.OnceFunc(func() { time.AfterFunc(g.opts.Grace, func() { close(graceOver) }) })
	go func() {
		defer close(stopped)
		stop, passed, elapsed = g.meter.Wait(treewatch.Watch{Done: g.tree.Done(), Interrupt: graceOver, Limit: g.opts.Timeout}, &g.clock, g.began)
	}()
	for {
		select {
		case <-stopped:
			return stop, passed, elapsed
		case sig := <-relay.signals:
			isExplained := sig == syscall.SIGTERM && g.terminated == nil && g.opts.OnTerminate != nil
			if isExplained {
				g.terminated = g.explain(model.RunInterrupted)
			}
			relay.forward(g.tree, sig)
			if isExplained {
				_ = g.tree.Resume() // the kill reports a supervisor that has died
			}
			if (sig == syscall.SIGTERM || sig == syscall.SIGHUP) && g.opts.Grace > 0 {
				startGrace()
			}
			if isExplained {
				g.opts.OnTerminate(*g.terminated)
			}
		}
	}
}

// stopRequested returns a channel that is closed at a signal to stop, unless over is
// closed first. No signal is passed on meanwhile.
func (r *relay) stopRequested(over <-chan struct{}) <-chan struct{} {
	requested := make(chan struct{})
	go func() {
		for {
			select {
			case <-over:
				return
			case sig := <-r.signals:
				if sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == os.Interrupt {
					close(requested)
					return
				}
			}
		}
	}()
	return requested
}

func (g *guard) explain(cause model.HangCause) *model.Hang {
	hang := &model.Hang{Cause: cause, Limit: g.opts.Timeout, Elapsed: g.clock.Now().Sub(g.began)}
	options := g.opts.Explain
	if cause != model.RunInterrupted && g.opts.Grace == 0 {
		options.Doomed = &explain.Doomed{}
	}
	g.warnings = append(g.warnings, explain.Fill(context.Background(), hang, g.tree, options)...)
	return hang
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
