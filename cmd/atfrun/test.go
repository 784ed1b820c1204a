package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/internal/plansize"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

type testCmd struct {
	Filters []string `arg:"" optional:"" placeholder:"FILTER" complete:"case" help:"DIR, PROGRAM or PROGRAM:CASE, with globs; the path of a program; or Go packages, such as ./..."`

	settingFlags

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
	atfrun test --profile ci             with settings from atfrun.toml
	atfrun test ./t_one -- -x 3          arguments for the programs
	atfrun test -j auto ./...            the Go packages here and below
	atfrun test --rerun-failed --keep failed
	atfrun test --until-failure t_one:racy
	atfrun test --on-timeout 'gdb -batch -ex bt -p'
	atfrun test --shard 2/4 -r shard2 --junit shard2.xml`
}

func (c *testCmd) Run() error {
	s := session.Begin(warn)
	return s.End(c.run(s))
}

func (c *testCmd) run(s *session.Session) error {
	source, front, err := c.load(s, c.settings(c.Filters...))
	if err != nil {
		return err
	}
	options, err := c.optionsWithTimings(source, front)
	if err != nil {
		return err
	}
	stopwatch := history.NewStopwatch(source.Suite.Root)
	if options.Estimates = options.Timings; options.Estimates == nil {
		options.Estimates = stopwatch.Earlier()
	}
	hint := newJobsHint(source, stopwatch)
	earlier, err := earlierRuns(front, source.Suite.Root)
	if err != nil {
		return err
	}
	var unmatched []model.Warning
	options.Version, options.Command = buildVersion(), []string{os.Args[0], "test"}
	options.Admit = plansize.NewCheck(runsToFill(source.Settings, earlier))
	options.Narrow = func(listing driver.Listing) (cases []model.Case, err error) {
		if cases = listing.Cases; earlier != nil {
			cases, err = history.ToRerun(cases, earlier)
		}
		unmatched, hint.cases = listing.Unmatched, cases
		return cases, err
	}
	var console *report.Console
	options.Building = func(packages int) { console.Notice(buildNotice(packages)) }
	d, err := s.NewDriver(source, options)
	if err != nil {
		return err
	}
	out, err := outputFlagsOf(front).open(source.Suite.Root, d.RerunCommand(), stopwatch, hint)
	if err != nil {
		return err
	}
	console = out.console
	s.ShowSignals(console, out.screen)
	if err := out.close(s.Run(out.sink.Event, out.live()...)); err != nil {
		return err
	}
	if c.commandHint != "" && len(unmatched) > 0 && *unmatched[0].Filter == c.Filters[0] {
		return exit.Bad.With(errors.New(c.commandHint))
	}
	if !out.tally.Summary().Green() {
		return exit.Bad
	}
	return nil
}

// runsToFill returns how many runs the selected cases may be divided among. Those
// to rerun are chosen only after the listing, from what the earlier runs held.
func runsToFill(settings driver.Settings, earlier [][]string) int {
	runs := len(slices.Concat(earlier...))
	if settings.Shard != nil {
		runs = max(runs, settings.Shard.Count)
	}
	return runs
}

// earlierRuns returns the runs whose failures are to be run again, or nil if that
// was not asked for. It must be called before this run is stored among them.
func earlierRuns(front setting.FrontEnd, root string) (runs [][]string, err error) {
	if len(front.RerunFrom) > 0 {
		_, release, err := history.Open(front.RerunFrom)
		if err != nil {
			return nil, err
		}
		release()
		return [][]string{front.RerunFrom}, nil
	}
	if !setting.Or(front.RerunFailed, false) {
		return nil, nil
	}
	dirs, err := history.List(root)
	if err != nil {
		return nil, fmt.Errorf("--rerun-failed: %w; for one that was stored with -r, use --rerun-from", err)
	}
	for _, dir := range dirs {
		runs = append(runs, []string{dir})
	}
	return runs, nil
}
