package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

type runsCmd struct {
	Kyuafile string        `short:"k" placeholder:"FILE" help:"Only the runs of this suite."`
	Limit    setting.Count `short:"n" placeholder:"N" default:"20" help:"Show the newest N. 0 is all."`
	Quiet    bool          `short:"q" help:"Print only each run's directory."`
}

func (*runsCmd) Help() string {
	return `The newest comes first. Runs that were given a directory with -r are not here.

Examples:
	atfrun runs
	atfrun runs -k .
	atfrun report -r "$(atfrun runs -q -n 2 | tail -n 1)"    the one before last`
}

func (c *runsCmd) Run() error {
	var root string
	if c.Kyuafile != "" {
		var err error
		if root, err = suiteRoot(c.Kyuafile); err != nil {
			return err
		}
	}
	dirs, err := history.List(root)
	switch {
	case err != nil && !errors.Is(err, report.ErrNoRuns):
		return err
	case err != nil && !c.Quiet:
		fmt.Fprintln(os.Stderr, report.Printable("There is "+err.Error()+"."))
	}
	if c.Limit > 0 {
		dirs = dirs[:min(len(dirs), int(c.Limit))]
	}
	for _, dir := range dirs {
		text := dir + "\n"
		if !c.Quiet {
			text = describeRun(dir)
		}
		if err := writeStdout(text); err != nil {
			return err
		}
	}
	return nil
}

func describeRun(dir string) string {
	run, err := report.Open(dir)
	if err != nil {
		return fmt.Sprintf("unreadable: %s\n    %s\n", report.Printable(err.Error()), report.Printable(dir))
	}
	defer run.Close()
	summary, state := run.Summary(), "passed"
	switch {
	case run.InProgress():
		state = "running"
	case !summary.Complete:
		state = "incomplete"
	case !summary.Green():
		state = "failed"
	case summary.WithSurvivors > 0:
		state = "survivors"
	case summary.Total() == 0:
		state = "empty"
	}
	started := run.Started()
	return fmt.Sprintf("%s  %-10s  %s\n    %s, in %s\n    %s\n",
		started.Time.Local().Format(time.DateTime), state, report.Printable(started.Root),
		cmp.Or(summary.String(), "no cases"), run.Elapsed().Round(time.Millisecond), report.Printable(dir))
}
