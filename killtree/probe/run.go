package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// MaxTrials is the most trials that one probe can be asked for.
const MaxTrials = 100_000

const (
	defaultTrials     = 10
	defaultRaceTrials = 60
)

// Options narrows a run. The zero value runs every named probe.
type Options struct {
	// Names chooses probes from [Probes], and cells of the signal matrix.
	//
	// A cell is SIGNAL/DISPOSITION/STATE, such as "TERM/default/stopped". The dispositions
	// are default, handler, ignored and blocked; the states are running, stopped, vfork
	// and zombie. Each part may be a list with commas or "all", and the last two may be
	// left out. "matrix" is every cell.
	Names []string
	// Trials is how often each is repeated; 0 means 10 times, or 60 for a race,
	// or once for each of several cells.
	Trials int
	// Progress, if set, is called before each trial, counting from 1.
	Progress func(name string, trial, trials int)
}

// Run runs probes, one at a time. Once it returns, their processes are gone.
// If ctx is cancelled, it returns the finished results with the context's error.
func Run(ctx context.Context, opts Options) (*Report, error) {
	var cores coreDumps
	experiments, err := choose(opts.Names, &cores)
	if err != nil {
		return nil, err
	}
	if opts.Trials < 0 || opts.Trials > MaxTrials {
		return nil, fmt.Errorf("%d trials: want 1 to %d", opts.Trials, MaxTrials)
	}
	if !initCalled.Load() {
		return nil, errors.New("probe.Init was not called: call it at the top of main")
	}
	var th thawer
	defer th.stop()

	report := &Report{Version: formatVersion, Date: time.Now().UTC().Truncate(time.Second), Machine: machine.This(), Probes: []Result{}}
	cells := slices.DeleteFunc(slices.Clone(experiments), func(e experiment) bool { return !namesCells(e.name) })
	if slices.ContainsFunc(cells, func(e experiment) bool { return e.check() == nil }) {
		defer cores.close()
		if err := cores.open(ctx, &th); err != nil {
			report.CoresOff = err.Error()
		}
	}
	for _, e := range experiments {
		opts := opts
		if len(cells) > 1 && namesCells(e.name) {
			opts.Trials = cmp.Or(opts.Trials, 1)
		}
		result := e.run(ctx, &th, opts)
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		report.Probes = append(report.Probes, result)
	}
	report.Complete = true
	return report, nil
}

// run alternates control and trial, so that both run under the same load. It stops
// at the first failure of either.
func (e experiment) run(ctx context.Context, th *thawer, opts Options) Result {
	trials := cmp.Or(opts.Trials, defaultTrials)
	if e.race != "" {
		trials = cmp.Or(opts.Trials, defaultRaceTrials)
	}
	set := observationSet{experiment: e, err: e.check()}
	if set.err != nil {
		return set.result()
	}
	for n := range trials {
		if opts.Progress != nil {
			opts.Progress(e.name, n+1, trials)
		}
		var pause time.Duration
		if e.pauses != nil {
			pause = e.pauses[n%len(e.pauses)]
		}
		if !set.addControl(observe(ctx, th, e.control, 0)) || !set.addTrial(observe(ctx, th, e.trial, pause)) {
			break
		}
	}
	return set.result()
}

// An observation is all that is kept of one trial.
type observation struct {
	outcome  outcome
	pause    time.Duration
	measured time.Duration
	timeline []Event
	err      error
}

func observe(ctx context.Context, th *thawer, trial func(*lab) outcome, pause time.Duration) (o observation) {
	l, err := openLab(ctx, th, pause)
	if err != nil {
		return observation{err: err}
	}
	defer func() {
		l.close()
		o.err = l.err
	}()
	seen := trial(l)
	return observation{outcome: seen, pause: pause, measured: l.measured, timeline: l.log.timeline()}
}
