package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

type debugCmd struct {
	Case string `arg:"" complete:"case" help:"PROGRAM:CASE, or any filter that matches exactly one case."`

	Pause          bool `aliases:"pause-before-cleanup" help:"Wait for Enter after the body, with its files and daemons still there."`
	PauseOnFailure bool `short:"p" aliases:"pause-before-cleanup-upon-fail" help:"The same, only after a bad verdict."`
	Raw            bool `help:"Pass the output on byte for byte, control sequences included."`
	colorFlag

	suiteFlags   `group:"The suite"`
	variableFlag `group:"The suite"`
	caseFlags    `group:"Hangs and leaks"`
}

func (*debugCmd) Help() string {
	return `The case runs exactly as under "atfrun test", and the run is not stored.

Examples:
	atfrun debug net/t_socket:connect
	atfrun debug --pause t_server:restart   look around before the cleanup
	atfrun debug --timeout 0 t_one:hangs    leave time to attach a debugger`
}

func (c *debugCmd) Run() error {
	s := session.Begin()
	return s.End(c.run(s))
}

func (c *debugCmd) run(s *session.Session) error {
	plan, err := c.plan(s, []string{c.Case}, nil, c.Variable)
	if err != nil {
		return err
	}
	if err := c.apply(&plan); err != nil {
		return err
	}
	stdout, stderr := c.live(os.Stdout), c.live(os.Stderr)
	plan.Options.Jobs, plan.Options.Stdout, plan.Options.Stderr = 1, stdout, stderr
	plan.Options.BeforeCleanup = c.pause
	plan.Narrow = func(cases []model.Case) ([]model.Case, error) {
		if unmatched := s.Unmatched(); len(unmatched) > 0 {
			return nil, exit.Bad.With(errors.New(session.DescribeUnmatched(unmatched[0])))
		}
		return onlyCase(c.Case, cases)
	}
	if err := s.Prepare(plan); err != nil {
		return err
	}
	var tally report.Tally
	console := report.NewConsole(os.Stdout, report.ConsoleOptions{Color: c.enabled(os.Stdout), Warnings: os.Stderr, Bare: true})
	sink := report.Tee(&tally, console)
	if err := cmp.Or(s.Run(sink, console), stdout.Close(), stderr.Close(), sink.Close()); err != nil {
		return err
	}
	if !tally.Summary().Green() {
		return exit.Bad
	}
	return nil
}

func onlyCase(filter string, cases []model.Case) ([]model.Case, error) {
	for _, other := range cases {
		// A program that is registered twice has each of its cases twice.
		if other.ID() != cases[0].ID() {
			return nil, exit.Usagef("'%s' matches %d cases, such as %s and %s; name one", filter, len(cases), cases[0].ID(), other.ID())
		}
	}
	return cases[:min(len(cases), 1)], nil
}

func (c *debugCmd) live(out *os.File) io.WriteCloser {
	if c.Raw {
		return keepOpen{out}
	}
	return report.NewPrintableWriter(out)
}

type keepOpen struct{ io.Writer }

func (keepOpen) Close() error { return nil }

func (c *debugCmd) pause(ctx context.Context, workDir string, body model.Outcome) {
	if c.Pause || (c.PauseOnFailure && !body.Verdict.Good()) {
		session.AwaitEnter(ctx, workDir, body)
	}
}
