// Package bench compares ways of killing a process tree, on the machine at hand.
//
// Each trial starts a tree under one strategy, waits until all its processes are
// running, and kills it. It measures the survivors, the time until the tree is gone,
// and the cost of the start. Survivors are counted independently of the strategy and
// of the process list. A trial with survivors has no time, so that a fast strategy
// which misses processes never ranks first.
//
// The trees, and the process that runs the trials, are the calling program run
// again: main must call [Init] first.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/machine"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// Options choose what to measure. The zero value tries everything that works
// here, in under a minute.
type Options struct {
	// Strategies are baselines, or names that [killtree.ParseStrategy] accepts.
	// One that does not work here is an error.
	Strategies []string
	// Killers are command lines of other programs, to be scored beside the strategies.
	// One with {pid} in a word is run once the tree is grown, with the root's pid there.
	// One with the word {command} starts the tree itself, and is sent SIGTERM once the
	// tree is grown; if it also has {seconds}, it is left to that time limit instead.
	Killers [][]string
	// KillerLimit is how long a killer may take before its survivors are counted, up to
	// a minute. Zero means five seconds.
	KillerLimit time.Duration
	// Shapes are names from [Shapes].
	Shapes []string
	// Sizes are counts of processes. A shape that cannot have a size takes the
	// nearest that it can. By default all are small, and wide and deep also large.
	Sizes []int
	// Repetitions is the number of trials of each combination. Zero means up to
	// ten, as many as fit in the time, and at least one.
	Repetitions int
	// NoWarmup leaves out the unrecorded first trial of each strategy and shape.
	NoWarmup bool
	// Crowd is the number of unrelated processes to keep asleep meanwhile.
	Crowd int
	// Leak kills the tree after the root has exited normally, as when a test leaves
	// processes behind. Without it the root still runs, as at a timeout. With Leak, a
	// Command must exit by itself.
	Leak bool
	// Command is a program to measure as one more shape, or as the only one if
	// Shapes is empty. Its tree counts as grown once it has printed ReadyText
	// or, without that, once it has kept the same size for a fifth of a second.
	Command   []string
	ReadyText string
	// Progress, if set, is called before each trial.
	Progress func(Progress)
}

// Progress tells which trial comes next.
type Progress struct {
	// Round counts from 1; the warm-up is 0. Rounds may shrink to fit the time.
	Round, Rounds int
	// Trial counts from 1 within the round.
	Trial, Trials   int
	Strategy, Shape string
	Size            int
}

// An OptionError means that the options are invalid on every system.
type OptionError struct{ Err error }

func (e *OptionError) Error() string { return e.Err.Error() }
func (e *OptionError) Unwrap() error { return e.Err }

const (
	defaultRounds = 10
	// Rounds are planned to fit defaultBudget. One that overruns stops at defaultLimit.
	defaultBudget = 45 * time.Second
	defaultLimit  = 52 * time.Second
	maxRounds     = 10000
)

var initialised bool

// Init returns at once, unless this process was started as a helper of a benchmark.
// Then it runs the helper and exits. It calls [killtree.Init].
func Init() {
	shapes.Init()
	killtree.Init()
	if len(os.Args) == 3 && os.Args[1] == workerFlag {
		os.Exit(serve(os.Args[2]))
	}
	initialised = true
}

// Run runs the benchmark. Each round tries every combination once, in a new random
// order, so that a change in the machine's load affects all alike.
//
// If ctx ends or a trial fails, Run returns the error together with a report of
// the trials that finished, if any did. Either way it leaves nothing running.
func Run(ctx context.Context, opts Options) (*Report, error) {
	if !initialised {
		return nil, errors.New("bench.Init must be called at the top of main")
	}
	p, err := newPlan(opts)
	if err != nil {
		return nil, err
	}
	r := &run{plan: p, Options: opts, began: time.Now(), report: &Report{
		Version: formatVersion, Machine: machine.This(), Time: time.Now().UTC().Truncate(time.Second),
		Crowd: opts.Crowd, Leak: opts.Leak, Command: opts.Command, Strategies: p.strategies, Notes: p.notes,
	}}
	err = r.measure(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	for _, c := range p.combinations {
		if len(c.samples) > 0 {
			r.report.Results = append(r.report.Results, summarise(c.trial, c.samples))
		}
	}
	if len(r.report.Results) == 0 {
		return nil, err
	}
	r.report.Notes = append(r.report.Notes, p.killerNotes()...)
	r.report.Complete = err == nil
	r.report.relateToKillpg()
	r.report.Recommendation = r.report.recommend()
	return r.report, err
}

type run struct {
	Options
	*plan
	began  time.Time
	worker *worker
	report *Report
}

func (r *run) measure(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "atfrun-bench-")
	if err != nil {
		return fmt.Errorf("making a scratch directory: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	if r.worker, err = startWorker(ctx, dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.worker.stop()) }()

	if r.Crowd > 0 {
		var c *crowd
		if c, err = startCrowd(ctx, dir, r.Crowd); err != nil {
			return fmt.Errorf("gathering the crowd: %w", err)
		}
		defer func() {
			harmed, failure := c.stop()
			r.report.Harmed, err = harmed, errors.Join(err, failure)
		}()
	}
	if err := r.measureCommandSize(); err != nil {
		return err
	}
	if !r.NoWarmup {
		if err := r.round(0, 0, r.warmup()); err != nil {
			return err
		}
	}
	return r.rounds()
}

// measureCommandSize counts the processes of the user's command. It uses the root
// baseline, which starts no supervisor that would be counted too.
func (r *run) measureCommandSize() error {
	size := 0
	for _, c := range r.combinations {
		if c.Shape != commandShape {
			continue
		}
		if size == 0 {
			t := c.trial
			t.Strategy, t.Killer = rootBaseline, nil
			s, err := r.worker.try(t)
			if err != nil {
				return err
			}
			size = s.Size
		}
		c.Size = size
	}
	return nil
}

func (r *run) rounds() error {
	rounds := cmp.Or(r.Repetitions, defaultRounds)
	order := slices.Clone(r.combinations)
	for n, first := 1, time.Now(); n <= rounds; n++ {
		rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		if err := r.round(n, rounds, order); err != nil {
			return err
		}
		if r.Repetitions == 0 {
			each := time.Since(first)/time.Duration(n) + 1
			rounds = min(defaultRounds, n+int((defaultBudget-time.Since(r.began))/each))
		}
	}
	return nil
}

func (r *run) round(n, of int, combinations []*combination) error {
	for i, c := range combinations {
		if n > 1 && r.Repetitions == 0 && time.Since(r.began) > defaultLimit {
			return nil
		}
		if r.Progress != nil {
			r.Progress(Progress{Round: n, Rounds: of, Trial: i + 1, Trials: len(combinations), Strategy: c.Strategy, Shape: c.Shape, Size: c.Size})
		}
		s, err := r.worker.try(c.trial)
		if err != nil {
			return fmt.Errorf("%s against %s of %d: %w", c.Strategy, c.Shape, c.Size, err)
		}
		if n > 0 {
			c.samples = append(c.samples, s)
		}
	}
	return nil
}
