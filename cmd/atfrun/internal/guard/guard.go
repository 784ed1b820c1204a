// Package guard runs one command as though the caller had run it directly, but
// under a deadline, and leaves nothing of it behind.
package guard

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/explain"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// lateCopy is how long after the command's exit a signal is taken for our copy of the
// one that ended the command.
const lateCopy = 100 * time.Millisecond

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
	// Fatal is the signal that the caller is to die of, now that the tree is gone, or 0.
	Fatal syscall.Signal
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
	command, err := start(opts.Argv, output, files, killtree.Options{Expendable: true, Grace: opts.Grace}, opts.Strategy)
	if err != nil {
		if sig := SignalBehind(err, relay.signals); sig != 0 {
			return Outcome{Fatal: sig}, nil
		}
		return Outcome{}, err
	}
	defer command.Close()

	tree := command.Tree
	g := &guard{opts: opts, tree: tree, isPiped: output.piped, meter: treewatch.Meter{Tree: tree, Limits: opts.Limits, Printed: output.printed}}
	limitedBy := g.meter.Begin()
	g.began = g.clock.Now()
	g.opts.Explain.Tools = explain.Tools{Strategy: tree.Strategy(), Clock: &g.clock}
	if weakness := tree.Strategy().Weakness(); weakness != "" {
		g.warnings = append(g.warnings, weakness)
	}
	relay.watchGroup()
	end := treewatch.EndOptions{Expected: opts.Expected, Grace: opts.Grace}
	var hang *model.Hang
	stop, passed, elapsed := g.wait(relay)
	switch stop {
	case treewatch.Exited:
		end.FindLeaks = true
	case treewatch.Interrupt:
		end.Grace = 0 // the grace period has already passed, or the signal allows none
	default:
		hang = g.explainLimit(stop)
	}
	wasCut := hang != nil || g.terminated != nil || g.fatal != 0
	outcome, err := g.end(command, relay, end, wasCut && output.piped)
	outcome.Duration, outcome.Hang, outcome.Fatal = elapsed, hang, g.fatal
	outcome.Terminated, outcome.Warnings = g.terminated, append(g.warnings, outcome.Warnings...)
	outcome.Excess, outcome.Usage.LimitedBy = opts.Limits.Excess(passed, limitedBy), limitedBy
	if !wasCut && g.fatal == 0 {
		err = errors.Join(err, output.err())
	}
	return outcome, err
}

// A guard is the state of one [Run].
type guard struct {
	opts       Options
	tree       *killtree.Tree
	meter      treewatch.Meter
	clock      treewatch.Clock
	began      time.Time
	isPiped    bool
	terminated *model.Hang
	fatal      syscall.Signal
	warnings   []string
}

// wait passes signals on until the command exits or a limit is passed, which SIGALRM
// counts as. It returns an interrupt for a fatal signal, and if the command outlasts
// its grace after a signal that starts one.
func (g *guard) wait(relay *relay) (stop, passed treewatch.StopReason, elapsed time.Duration) {
	interrupted, stopped := make(chan struct{}), make(chan struct{})
	interrupt := sync.OnceFunc(func() { close(interrupted) })
	startGrace := sync.OnceFunc(func() { time.AfterFunc(g.opts.Grace, interrupt) })
	go func() {
		defer close(stopped)
		stop, passed, elapsed = g.meter.Wait(treewatch.Watch{Done: g.tree.Done(), Interrupt: interrupted, Limit: g.opts.Timeout}, &g.clock, g.began)
	}()
	for {
		select {
		case <-stopped:
			return stop, passed, elapsed
		case sig := <-relay.signals:
			switch {
			case slices.Contains(passedOn(), sig):
				g.passOn(relay, sig, startGrace)
			case sig == syscall.SIGPIPE && g.isPiped:
				// When our write fails the command's pipe is closed, so the signal goes where it belongs.
			case sig == syscall.SIGALRM:
				interrupt()
				if <-stopped; stop == treewatch.Interrupt {
					stop, g.opts.Timeout = treewatch.Deadline, elapsed.Round(time.Millisecond)
				}
			default:
				g.fatal = sig.(syscall.Signal)
				interrupt()
			}
		}
	}
}

func (g *guard) passOn(relay *relay, sig os.Signal, startGrace func()) {
	isExplained := sig == syscall.SIGTERM && g.terminated == nil && g.opts.OnTerminate != nil
	if isExplained {
		g.terminated = g.explain(model.CauseInterrupt)
	}
	relay.forward(g.tree, sig)
	if isExplained {
		_ = g.tree.Resume() // the kill reports a supervisor that has died
	}
	if startsGrace(sig) && g.opts.Grace > 0 {
		startGrace()
	}
	if isExplained {
		g.opts.OnTerminate(*g.terminated)
	}
}

// end ends the tree. During a grace period it still passes signals on to the command.
// One that is not passed on, or an interrupt with no command left to take it, ends the grace.
func (g *guard) end(command Command, relay *relay, options treewatch.EndOptions, hurry bool) (outcome Outcome, err error) {
	if options.Grace == 0 {
		return command.end(context.Background(), &g.clock, options, hurry)
	}
	ctx, endGrace := context.WithCancel(context.Background())
	defer endGrace()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		outcome, err = command.end(ctx, &g.clock, options, hurry)
	}()
	for began := time.Now(); ; {
		select {
		case <-ended:
			return outcome, err
		case sig := <-relay.signals:
			switch {
			case sig == syscall.SIGPIPE && g.isPiped:
			case sig == syscall.SIGALRM:
				endGrace()
			case !slices.Contains(passedOn(), sig):
				g.fatal = sig.(syscall.Signal)
				endGrace()
			case !command.hasExited():
				relay.forward(g.tree, sig)
			case asksToStop(sig) && time.Since(began) > lateCopy:
				endGrace()
			}
		}
	}
}

// explainLimit hurries at an interrupt. Signals wait in the relay meanwhile.
func (g *guard) explainLimit(stop treewatch.StopReason) *model.Hang {
	interrupts, stopping := make(chan os.Signal, 1), make(chan struct{})
	signals.Catch(interrupts, signals.Interrupts()...)
	defer close(interrupts)
	defer signal.Stop(interrupts)
	go func() {
		<-interrupts
		close(stopping)
	}()
	g.opts.Explain.Stopping = stopping
	return g.explain(explain.CauseOf(context.Background(), stop))
}

func (g *guard) explain(cause model.HangCause) *model.Hang {
	hang := &model.Hang{Cause: cause, Limit: g.opts.Timeout, Elapsed: g.clock.Now().Sub(g.began)}
	options := g.opts.Explain
	if cause != model.CauseInterrupt && g.opts.Grace == 0 {
		options.Doomed = &explain.Doomed{}
	}
	g.warnings = append(g.warnings, explain.Fill(context.Background(), hang, g.tree, options)...)
	return hang
}
