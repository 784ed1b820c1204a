// Package session wires one run together: signals, the runner, the choice and
// order of cases, and the events from RunStarted to RunFinished. It prints
// nothing, so that each of atfrun's names can speak in its own way.
//
//	s := session.Begin()
//	// load a suite under s.Context()
//	err := s.Prepare(plan)
//	err = s.Run(sink, nil)
//	return s.End(err)
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/value"
	"github.com/atfrun/atfrun/killtree"
)

// A Plan says what to run, and how.
type Plan struct {
	// Suite has been configured.
	Suite  *suite.Suite
	Filter *suite.Filter
	// Config fills in whatever Options leave unset.
	Config  *suite.Config
	Options runner.Options
	// Strategy is the user's choice on the command line, if any. It stands in
	// for Options.Strategy, which cannot tell "auto" from no choice.
	Strategy *killtree.Strategy

	// Narrow, if not nil, is given the cases that Filter selects and returns
	// those to run.
	Narrow func([]model.Case) ([]model.Case, error)
	// Shard is zero for the whole selection. Timings balance the shards.
	Shard   value.Shard
	Timings map[model.CaseID]time.Duration
	// Seed shuffles the cases if it is not nil.
	Seed *uint64
	// Deadline limits the whole run, listing included; 0 means no limit.
	Deadline time.Duration

	// These are recorded in [model.RunStarted].
	Version     string
	Rerun       []string
	Environment []string
}

// A Session is the life of one run. Its methods are for one goroutine.
type Session struct {
	ctx     context.Context
	watcher *signals.Watcher
	plan    Plan
	runner  *runner.Runner

	unmatched []suite.Unmatched
}

// Begin starts watching for signals. [Session.End] must follow.
func Begin() *Session {
	ctx, watcher := signals.Watch(context.Background())
	return &Session{ctx: ctx, watcher: watcher}
}

// Context returns a context that the first interrupt cancels.
func (s *Session) Context() context.Context { return s.ctx }

// Prepare makes the runner, or says why it cannot work here. From now on the
// process may start children only through package killtree.
func (s *Session) Prepare(plan Plan) error {
	options, config := &plan.Options, plan.Config
	options.Jobs = cmp.Or(options.Jobs, config.Parallelism, 1)
	options.Architecture = cmp.Or(options.Architecture, config.Architecture)
	options.Platform = cmp.Or(options.Platform, config.Platform)
	options.UnprivilegedUser = cmp.Or(options.UnprivilegedUser, config.UnprivilegedUser)
	if options.ExecEnvs == nil {
		options.ExecEnvs = config.ExecEnvs
	}
	var err error
	if options.Strategy, err = ChooseStrategy(plan.Strategy, config); err != nil {
		return err
	}
	killtree.AdoptOrphans()
	if s.runner, err = runner.New(plan.Options); err != nil {
		return err
	}
	s.plan = plan
	s.watcher.SetHooks(signals.Hooks{Hurry: s.runner.SkipCleanups, Pause: s.runner.Pause, Resume: s.runner.Resume})
	return nil
}

const strategyVariable = "ATFRUN_STRATEGY"

// ChooseStrategy returns the first that is set of flag, ATFRUN_STRATEGY and the
// configuration's key, or else Auto.
func ChooseStrategy(flag *killtree.Strategy, config *suite.Config) (killtree.Strategy, error) {
	if flag != nil {
		return *flag, nil
	}
	name, source := os.Getenv(strategyVariable), strategyVariable
	if name == "" {
		name, source = config.Strategy, cmp.Or(config.File, "configuration")
	}
	if name == "" {
		return killtree.Auto, nil
	}
	strategy, err := killtree.ParseStrategy(name)
	if err != nil {
		return killtree.Auto, fmt.Errorf("%s: %w", source, err)
	}
	return strategy, nil
}

// End closes the runner, and returns the error that the process is to end with.
// After an interrupt that wraps an [exit.Signal], whatever err is.
func (s *Session) End(err error) error {
	if s.runner != nil {
		if closeErr := s.runner.Close(); closeErr != nil {
			err = errors.Join(spoken(err), closeErr)
		}
	}
	s.watcher.Stop()
	sig, interrupted := s.watcher.Interrupted()
	if !interrupted {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(s.ctx)) {
		err = nil
	}
	return errors.Join(spoken(err), fmt.Errorf("interrupted by %w", exit.Signal(sig)))
}

// spoken returns err unless it is only an exit status.
func spoken(err error) error {
	if _, message := exit.Classify(err); message == "" {
		return nil
	}
	return err
}
