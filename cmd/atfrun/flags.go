package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/selection"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/value"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// suiteFlags say where the cases come from, for test, list and debug.
type suiteFlags struct {
	Kyuafile  string           `short:"k" placeholder:"FILE" xor:"source" help:"The Kyuafile or Atffile, or its directory. Default: the one here."`
	BuildRoot string           `placeholder:"DIR" help:"Where the programs are, if not beside the suite's files."`
	Interface *model.Interface `placeholder:"KIND" xor:"source" complete:"atf,plain,tap,googletest,gotest" help:"Read no suite file, and run the programs named as atf, plain, tap, googletest or gotest."`
	Config    string           `short:"c" placeholder:"FILE" help:"The kyua.conf, or none. Default: the user's, else the system's."`
	AtfSh     shell.Mode       `placeholder:"WHOSE" complete:"auto,builtin,system" help:"Whose atf-sh runs shell programs: auto, builtin or system."`
}

type variableFlag struct {
	Variable []string `short:"v" sep:"none" placeholder:"NAME=VALUE" help:"Set a variable for every program, or a key of kyua.conf. Repeatable."`
}

// plan loads the suite, and returns the start of a plan for it.
func (f *suiteFlags) plan(s *session.Session, args, exclude, variables []string) (session.Plan, error) {
	loaded, err := selection.Load(s.Context(), selection.Request{
		File: f.Kyuafile, BuildRoot: f.BuildRoot, Interface: f.Interface,
		Args: args, Exclude: exclude, Config: f.Config, Variables: variables, Output: os.Stderr,
	})
	if err != nil {
		return session.Plan{}, err
	}
	f.Kyuafile = loaded.File
	return session.Plan{
		Suite: loaded.Suite, Filter: loaded.Filter, Config: loaded.Config,
		Options: runner.Options{Shell: f.AtfSh}, Version: buildVersion(),
	}, nil
}

// shardFlags pick a part of the selection, for test and list.
type shardFlags struct {
	Exclude []string    `short:"x" sep:"none" placeholder:"FILTER" complete:"case" help:"Leave out the cases that match. Repeatable."`
	Shard   value.Shard `placeholder:"I/N" help:"Take part I, from 1, of N. The parts cover each case exactly once."`
	Timings []string    `sep:"none" placeholder:"DIR" help:"Balance the shards by the times in this stored run. Repeatable. Give every shard the same."`
}

func (f *shardFlags) apply(plan *session.Plan) (err error) {
	if len(f.Timings) > 0 && f.Shard.Count == 0 {
		return exit.Usagef("--timings needs --shard")
	}
	plan.Shard = f.Shard
	plan.Timings, err = selection.Timings(f.Timings)
	return err
}

// treeFlags say how a tree is ended, for test, debug and exec.
type treeFlags struct {
	Strategy      *killtree.Strategy `placeholder:"NAME" complete:"strategy" help:"How to end a tree: auto, a name from \"atfrun strategies\", or several joined by +. Default: $$ATFRUN_STRATEGY, else auto."`
	Grace         value.Duration     `placeholder:"DURATION" help:"Send SIGTERM first, and wait this long before SIGKILL."`
	Leaks         runner.LeakPolicy  `placeholder:"POLICY" default:"report" complete:"report,fail,ignore" help:"Processes left running are always killed. Also: report, fail or ignore."`
	ExpectProcess []string           `sep:"none" placeholder:"COMMAND" help:"A process with exactly this command line is killed but is no leak. Repeatable."`
}

func (f *treeFlags) expected() ([]*proclist.Matcher, error) {
	var matchers []*proclist.Matcher
	for _, command := range f.ExpectProcess {
		argv, err := value.Words(command)
		if err != nil {
			return nil, exit.Usagef("--expect-process: %w", err)
		}
		matcher, err := proclist.NewMatcher(argv)
		if err != nil {
			return nil, fmt.Errorf("--expect-process: %w", err)
		}
		matchers = append(matchers, matcher)
	}
	return matchers, nil
}

// caseFlags govern the life of a case, for test and debug.
type caseFlags struct {
	Timeout        *value.Duration   `placeholder:"DURATION" help:"Limit every body to this, whatever its metadata says. 0 is no limit."`
	TimeoutScale   float64           `placeholder:"FACTOR" default:"1" help:"Multiply every limit, as for a slow emulator."`
	CleanupTimeout *value.Duration   `placeholder:"DURATION" help:"Limit every cleanup to this. 0 is no limit."`
	OnTimeout      string            `placeholder:"COMMAND" help:"Run this on each process of a hung tree before the kill, and keep its output. {pid} and {exe} are replaced; without {pid} the pid is appended."`
	Keep           runner.KeepPolicy `placeholder:"WHICH" default:"none" complete:"none,failed,all" help:"Keep work directories: none, failed or all."`
	OutputLimit    value.Size        `placeholder:"SIZE" help:"End a case that writes more than this, such as 100M. Default: 2G."`
	treeFlags
}

func (f *caseFlags) apply(plan *session.Plan) (err error) {
	if !(f.TimeoutScale > 0) || math.IsInf(f.TimeoutScale, 0) {
		return exit.Usagef("--timeout-scale %v: want a number above 0", f.TimeoutScale)
	}
	options := &plan.Options
	if f.OnTimeout != "" {
		if options.OnTimeout, err = value.Words(f.OnTimeout); err != nil {
			return exit.Usagef("--on-timeout: %w", err)
		}
		// Better told now than in the report of a hang that may not come again.
		if _, err := exec.LookPath(options.OnTimeout[0]); err != nil && options.OnTimeout[0] != "{exe}" {
			warn("--on-timeout: " + err.Error())
		}
	}
	plan.Strategy = f.Strategy
	options.Timeout, options.CleanupTimeout = (*time.Duration)(f.Timeout), (*time.Duration)(f.CleanupTimeout)
	options.TimeoutScale, options.Grace = f.TimeoutScale, f.Grace.Get()
	options.Leaks, options.Keep, options.OutputLimit = f.Leaks, f.Keep, model.Size(f.OutputLimit)
	options.Expected, err = f.expected()
	return err
}
