package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/guard"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/internal/setting"
)

type execCmd struct {
	Command []string `arg:"" passthrough:"partial" placeholder:"COMMAND" complete:"command" help:"The command and its arguments."`

	Timeout setting.Duration `short:"t" placeholder:"DURATION" help:"The limit: 90, 90s, 1.5m, 2h, 1d or 250ms. 0, the default, is none."`
	settingFlags
	Config string `short:"c" placeholder:"FILE" help:"Take the strategy from this kyua.conf. Default: none is read."`
	JSON   string `name:"json" placeholder:"FILE" help:"Also write how the command and its tree ended to this file, as JSON."`
	Quiet  bool   `short:"q" help:"Print nothing of the hang, the leaks or the warnings. Errors and survivors are still printed."`
	colorFlag

	KillAfter      gnuFlag `short:"k" hidden:""`
	Signal         gnuFlag `short:"s" hidden:""`
	Foreground     gnuFlag `hidden:""`
	PreserveStatus gnuFlag `hidden:""`
}

// A gnuFlag is a flag of GNU timeout's that exec does not take.
type gnuFlag struct{}

// Decode implements [kong.MapperValue], and says what to use instead.
func (*gnuFlag) Decode(ctx *kong.DecodeContext) error {
	instead := map[string]string{
		"kill-after":      "--grace DURATION sends SIGTERM at the limit, and SIGKILL that much later",
		"signal":          "the limit brings SIGKILL, or with --grace DURATION first SIGTERM",
		"foreground":      "the command always keeps the terminal",
		"preserve-status": "--json FILE tells how the command ended",
	}
	return fmt.Errorf("not a flag of exec: %s.\nThrough a link named timeout, atfrun takes GNU timeout's options", instead[ctx.Value.Name])
}

func (*execCmd) Help() string {
	return `The command keeps the terminal, stdin and open descriptors, and signals sent to
atfrun are passed on to it. When it ends, or at the limit, its whole tree is
killed, and stderr tells what that was.

The status is the command's own, death by a signal included, or else:
	124  a limit was passed
	125  atfrun failed, was used wrongly, or could not end a process
	126  the command cannot be run
	127  the command was not found
	1    the command succeeded but leaked, under --leaks fail

Examples:
	atfrun exec --timeout 10m -- make check
	atfrun exec --timeout 1h --grace 10s -- ./integration.sh
	go test -exec 'atfrun exec --leaks fail' ./...`
}

func (c *execCmd) Run() error {
	options, err := c.options()
	if err != nil {
		return err
	}
	var document *outlet.Outlet
	if c.JSON != "" {
		if document, err = createOutlet(c.JSON); err != nil {
			return err
		}
	}
	outcome, err := guard.Run(options)
	c.printOutcome(outcome)
	if document != nil {
		err = errors.Join(err, cmp.Or(writeExecJSON(document, options.Argv, outcome, err), document.Close()))
	}
	switch {
	case err != nil:
		return err
	case outcome.Fatal != 0:
		return exit.Signal(outcome.Fatal)
	case outcome.Hang != nil || outcome.Excess != "":
		return guard.TimedOut
	case outcome.Exit == nil:
		return guard.Failed
	case outcome.Exit.Signal != 0:
		return exit.Signal(outcome.Exit.Signal)
	case outcome.Exit.Code != 0:
		return exit.Status(outcome.Exit.Code)
	case outcome.Survivors.Count() > 0:
		return guard.Failed
	case outcome.Leaks.Count() > 0 && c.leaks() == runner.LeaksFail:
		return exit.Bad
	}
	return nil
}

func (c *execCmd) options() (options guard.Options, err error) {
	settings := c.settings()
	options = guard.Options{Argv: c.Command, Timeout: c.Timeout.Get(), Grace: setting.Or(settings.Grace, 0)}
	options.Limits.Idle = setting.Or(settings.IdleTimeout, 0)
	options.Limits.Memory, options.Limits.Processes = uint64(setting.Or(settings.MaxMemory, 0)), setting.Or(settings.MaxProcesses, 0)
	if options.Argv[0] == "--" {
		options.Argv = options.Argv[1:]
	}
	if len(options.Argv) == 0 {
		return options, errors.New("no command follows --")
	}
	config := &suite.Config{}
	if c.Config != "" {
		if config, err = suite.LoadConfig(context.Background(), c.Config); err != nil {
			return options, err
		}
	}
	if options.Strategy, err = setting.Strategy(settings.Strategy, config); err != nil {
		return options, err
	}
	isReported := !c.Quiet || c.JSON != ""
	if isReported {
		options.OnTerminate = func(hang model.Hang) {
			c.printHang("passing on SIGTERM, with "+countProcesses(hang.Tree.Count())+" running", hang)
		}
	}
	options.Explain.NoStacks = setting.Or(settings.NoStacks, false) || !isReported
	if options.Explain.OnTimeout, err = setting.OnTimeout(settings.OnTimeout); err != nil {
		return options, err
	}
	options.Expected, err = setting.ExpectedProcesses(settings.ExpectProcess)
	return options, err
}

func (c *execCmd) leaks() runner.LeakPolicy {
	return setting.Or(c.settings().Leaks, runner.LeaksReport)
}

// withExitStatus gives atfrun's own errors, including usage errors, exit statuses
// that will not be mistaken for the command's.
func (c *execCmd) withExitStatus(err error) error {
	if _, message := exit.Classify(err); message == "" {
		return err
	}
	failure, ok := errors.AsType[*guard.StartError](err)
	if !ok {
		return guard.Failed.With(err)
	}
	if first := c.Command[0]; failure.Status() == guard.NotFound && new(setting.Duration).UnmarshalText([]byte(first)) == nil {
		err = fmt.Errorf("%w; for a limit, write --timeout %s", err, first)
	}
	return failure.Status().With(err)
}
