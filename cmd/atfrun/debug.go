package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

type debugCmd struct {
	Case string `arg:"" complete:"case" help:"PROGRAM:CASE, or any filter that matches exactly one case."`

	Pause          bool `aliases:"pause-before-cleanup" help:"Wait for Enter after the body, with its files and daemons still there."`
	PauseOnFailure bool `short:"p" aliases:"pause-before-cleanup-upon-fail" help:"The same, only after a bad verdict."`
	Raw            bool `help:"Pass the output on byte for byte, control sequences included."`

	settingFlags
}

func (*debugCmd) Help() string {
	return `The case runs exactly as under "atfrun test", and the run is not stored.

Examples:
	atfrun debug net/t_socket:connect
	atfrun debug --pause t_server:restart   look around before the cleanup
	atfrun debug --timeout 0 t_one:hangs    leave time to attach a debugger`
}

func (c *debugCmd) Run() error {
	s := session.Begin(warn)
	return s.End(c.run(s))
}

func (c *debugCmd) run(s *session.Session) error {
	settings := c.settings(c.Case)
	settings.Args, settings.CommandLine.AfterDashes = append(settings.Args, c.afterDashes...), nil // there is one filter
	settings.CommandLine.Command, settings.Jobs, settings.SlowAfter = setting.Debug, new(1), new(time.Duration(0))
	source, front, err := c.load(s, settings)
	if err != nil {
		return err
	}
	stdout, stderr := c.liveWriter(outlet.Stdout()), c.liveWriter(outlet.Stderr())
	_, err = s.NewDriver(source, driver.Options{
		Narrow: c.onlyCase, Stdout: stdout, Stderr: stderr, BeforeCleanup: c.pause, Building: printBuildNotice,
	})
	if err != nil {
		return err
	}
	var tally report.Tally
	console := report.NewConsole(outlet.Stdout(), report.ConsoleOptions{Color: colorOf(front).enabled(os.Stdout), Warnings: outlet.Stderr(), Bare: true})
	sink := report.Tee(&tally, console)
	s.ShowSignals(console, outlet.Stdout())
	if err := cmp.Or(s.Run(sink.Event), stdout.Close(), stderr.Close(), sink.Close()); err != nil {
		return err
	}
	if !tally.Summary().Green() {
		return exit.Bad
	}
	return nil
}

func (c *debugCmd) onlyCase(listing driver.Listing) ([]model.Case, error) {
	if len(listing.Unmatched) > 0 {
		return nil, exit.Bad.With(errors.New(listing.Unmatched[0].Text))
	}
	cases := listing.Cases
	for _, other := range cases {
		// A program that is registered twice has each of its cases twice.
		if other.ID() != cases[0].ID() {
			return nil, exit.Usagef("'%s' matches %d cases, such as %s and %s; name one", c.Case, len(cases), cases[0].ID(), other.ID())
		}
	}
	return cases[:min(len(cases), 1)], nil
}

func (c *debugCmd) liveWriter(out *outlet.Outlet) io.WriteCloser {
	if c.Raw {
		return nopCloser{out.Paced()}
	}
	return report.NewPrintableWriter(out.Paced())
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

func (c *debugCmd) pause(ctx context.Context, workDir string, body model.Outcome) {
	if c.Pause || (c.PauseOnFailure && !body.Verdict.Good()) {
		session.AwaitEnter(ctx, workDir, body)
	}
}
