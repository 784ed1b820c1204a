package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/machine"
)

// MaxTrials is the most trials that one probe can be asked for.
const MaxTrials = 100_000

const (
	defaultTrials     = 10
	defaultRaceTrials = 60
)

// Options narrows a run. The zero value runs every probe.
type Options struct {
	// Names chooses probes from [Probes].
	Names []string
	// Trials is how often each is repeated; 0 means 10 times, or 60 for a race.
	Trials int
	// Progress, if set, is called before each trial, counting from 1.
	Progress func(name string, trial, trials int)
}

// Run runs probes, one at a time. Once it returns, their processes are gone.
// If ctx is cancelled, it returns the finished results with the context's error.
func Run(ctx context.Context, opts Options) (*Report, error) {
	experiments, err := choose(opts.Names)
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
	for _, e := range experiments {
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
	set := observationSet{experiment: e}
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
