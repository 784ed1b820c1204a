package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/selection"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/value"
	"github.com/atfrun/atfrun/report"
)

type testCmd struct {
	Filters []string `arg:"" optional:"" placeholder:"FILTER" complete:"case" help:"DIR, PROGRAM or PROGRAM:CASE, with globs; or the path of a program."`

	suiteFlags   `group:"The suite"`
	variableFlag `group:"The suite"`

	shardFlags  `group:"Choosing cases"`
	RerunFailed bool     `group:"Choosing cases" help:"Take the cases that last failed, or that a run did not reach."`
	RerunFrom   []string `group:"Choosing cases" sep:"none" placeholder:"DIR" help:"The same, by this stored run alone. Repeatable, for shards."`

	Jobs         value.Jobs     `group:"Running" short:"j" placeholder:"N" complete:"auto" help:"Cases to run at once, or auto for one per processor. Default: the configuration's parallelism, else 1."`
	FailFast     bool           `group:"Running" help:"Stop at the first bad verdict."`
	Retries      value.Count    `group:"Running" placeholder:"N" help:"Try a bad case up to N more times. A later pass is marked flaky."`
	Repeat       *value.Count   `group:"Running" placeholder:"N" help:"Run the selection N times."`
	UntilFailure bool           `group:"Running" help:"Repeat until a case fails, at most --repeat times if that is given."`
	Shuffle      bool           `group:"Running" help:"Run in a random order, and print its seed."`
	Seed         *uint64        `group:"Running" placeholder:"N" help:"Shuffle into the order of this seed."`
	Deadline     value.Duration `group:"Running" placeholder:"DURATION" help:"Stop the whole run after this long. Cleanups still run."`
	SlowAfter    value.Duration `group:"Running" placeholder:"DURATION" default:"60s" help:"Tell of a case that runs this long. 0 is never."`

	caseFlags   `group:"Hangs and leaks"`
	outputFlags `group:"Results"`

	// commandHint is what to add if the first filter matches nothing.
	commandHint string
}

func (*testCmd) Help() string {
	return `Each case gets an empty directory, a session and a deadline. When it is over,
whatever it left running is named and killed. The run is stored for "atfrun report".

A program that the suite does not list, or any program where there is no suite
file, runs when it is named by its path. A DURATION is 90, 90s, 1.5m or 250ms.

Examples:
	atfrun test                          the Kyuafile or Atffile here
	atfrun test -k tests -j auto         another suite, in parallel
	atfrun test 'net/*:*ipv6*' -x net/slow
	atfrun test ./t_one ./t_two          programs, with no suite file
	atfrun test --rerun-failed --keep failed
	atfrun test --until-failure t_one:racy
	atfrun test --on-timeout 'gdb -batch -ex bt -p'
	atfrun test --shard 2/4 -r shard2 --junit shard2.xml`
}

func (c *testCmd) Run() error {
	s := session.Begin()
	return s.End(c.run(s))
}

func (c *testCmd) run(s *session.Session) error {
	plan, err := c.plan(s)
	if err != nil {
		return err
	}
	if err := s.Prepare(plan); err != nil {
		return err
	}
	out, err := c.open(plan.Suite.Root, c.rerunCommand(showValues))
	if err != nil {
		return err
	}
	if err := out.close(s.Run(out.sink, out.console)); err != nil {
		return err
	}
	if unmatched := s.Unmatched(); c.commandHint != "" && len(unmatched) > 0 && unmatched[0].Pattern == c.Filters[0] {
		return exit.Bad.With(errors.New(c.commandHint))
	}
	if !out.tally.Summary().Green() {
		return exit.Bad
	}
	return nil
}

func (c *testCmd) plan(s *session.Session) (session.Plan, error) {
	if c.Repeat != nil && *c.Repeat < 1 {
		return session.Plan{}, exit.Usagef("--repeat %d: want 1 or more", *c.Repeat)
	}
	plan, err := c.suiteFlags.plan(s, c.Filters, c.Exclude, c.Variable)
	if err != nil {
		return plan, err
	}
	if err := errors.Join(c.shardFlags.apply(&plan), c.caseFlags.apply(&plan), c.chooseFailed(&plan)); err != nil {
		return plan, err
	}
	options := &plan.Options
	options.Jobs, options.SlowAfter = int(c.Jobs), c.SlowAfter.Get()
	options.FailFast, options.Retries, options.UntilFailure = c.FailFast, int(c.Retries), c.UntilFailure
	if c.Repeat != nil {
		options.Rounds = int(*c.Repeat)
	}
	plan.Deadline, plan.Seed, plan.Rerun = c.Deadline.Get(), c.Seed, c.rerunCommand(hideValues)
	if c.Shuffle && c.Seed == nil {
		plan.Seed = new(uint64(rand.Uint32())) // short to type, and exact in any JSON reader
	}
	if c.RecordEnvironment {
		plan.Environment = os.Environ()
	}
	return plan, nil
}

// chooseFailed finds the earlier runs now, before this one is stored among them.
func (c *testCmd) chooseFailed(plan *session.Plan) error {
	var runs [][]string
	switch {
	case len(c.RerunFrom) > 0:
		_, release, err := selection.Open(c.RerunFrom)
		if err != nil {
			return err
		}
		release()
		runs = [][]string{c.RerunFrom}
	case !c.RerunFailed:
		return nil
	default:
		store, err := report.DefaultStore()
		if err != nil {
			return err
		}
		dirs, err := store.List(plan.Suite.Root)
		if err != nil {
			return err
		}
		if len(dirs) == 0 {
			return fmt.Errorf("--rerun-failed: no run of %s is stored in %s; for one that was stored with -r, use --rerun-from", plan.Suite.Root, store.Dir)
		}
		for _, dir := range dirs {
			runs = append(runs, []string{dir})
		}
	}
	plan.Narrow = func(cases []model.Case) ([]model.Case, error) { return selection.Unsettled(cases, runs) }
	return nil
}
