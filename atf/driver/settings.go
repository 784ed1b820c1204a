package driver

import (
	"cmp"
	"math"
	"reflect"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
)

// Settings are what a user may choose about a run. A field that is nil or empty
// was not given, and gets its value from the environment, from atfrun.toml, from
// kyua.conf or by default. So the zero value runs the suite in the current directory, and
//
//	driver.Settings{Kyuafile: "tests", Jobs: new(4), Timeout: new(time.Minute)}
//
// is "atfrun test -k tests -j 4 --timeout 1m". Each field is a flag of that command,
// and its help tag says what it does. The other tags are for atfrun's own use.
type Settings struct {
	// Filters are DIR, PROGRAM or PROGRAM:CASE, with globs, paths of programs, or patterns of Go packages.
	Filters []string
	// CommandLine is for atfrun's own commands. Other programs leave it out.
	CommandLine setting.CommandLine

	Kyuafile  string           `name:"kyuafile" short:"k" commands:"test list debug" group:"The suite" rerun:"" placeholder:"FILE" xor:"source" help:"The Kyuafile or Atffile, or its directory, or a CMake build directory. Default: the one here."`
	BuildRoot string           `name:"build-root" commands:"test list debug" group:"The suite" rerun:"" placeholder:"DIR" help:"Where the programs are, if not beside the suite's files."`
	Interface *model.Interface `name:"interface" commands:"test list debug" group:"The suite" rerun:"" placeholder:"KIND" xor:"source" complete:"interface" help:"Read no suite file, and run the programs named as ${interfaces}."`
	Config    string           `name:"config" short:"c" commands:"test list debug" group:"The suite" rerun:"" placeholder:"FILE" help:"The kyua.conf, or none. Default: the user's, else the system's."`
	AtfSh     *shell.Mode      `name:"atf-sh" commands:"test list debug" group:"The suite" rerun:"" placeholder:"WHOSE" complete:"auto,builtin,system" help:"Whose atf-sh runs shell programs: auto, builtin or system."`
	GoFlags   []string         `name:"go-flag" commands:"test list debug" group:"The suite" rerun:"" sep:"none" placeholder:"FLAG" help:"Build the tests of Go packages with this flag, such as -race or -tags=a,b. Repeatable."`
	Variables []string         `name:"variable" short:"v" commands:"test list debug" group:"The suite" file:"case" rerun:"secret" sep:"none" placeholder:"NAME=VALUE" help:"Set a variable for every program, or a key of kyua.conf. Repeatable."`
	Args      []string         `name:"args" commands:"test list debug" group:"The suite" file:"case" rerun:"" sep:"none" placeholder:"WORD" help:"Give every program this argument, as with the words after --. Repeatable."`
	Project   string           `name:"project" commands:"test list debug" group:"The suite" file:"no" rerun:"" placeholder:"FILE" help:"The atfrun.toml, or none. Default: the one at the top of the suite."`
	Profile   string           `name:"profile" commands:"test list debug" group:"The suite" file:"no" rerun:"" placeholder:"NAME" help:"Take the settings of this profile of atfrun.toml."`

	BuildConfig string `name:"build-config" short:"C" commands:"test list debug" group:"The suite" rerun:"" placeholder:"NAME" help:"The configuration of a CMake build, such as Debug, as for ctest -C."`

	Exclude []string `name:"exclude" short:"x" commands:"test list" group:"Choosing cases" sep:"none" placeholder:"FILTER" complete:"case" help:"Leave out the cases that match. Repeatable."`
	Shard   *Shard   `name:"shard" commands:"test list" group:"Choosing cases" syntax:"shard" placeholder:"I/N" help:"Take part I, from 1, of N. The parts cover each case exactly once."`

	Jobs         *int           `name:"jobs" short:"j" commands:"test" group:"Running" config:"parallelism" syntax:"jobs" placeholder:"N" complete:"auto" help:"Cases to run at once, or auto for one per processor. Default: the configuration's parallelism, else 1."`
	FailFast     *bool          `name:"fail-fast" commands:"test" group:"Running" help:"Start no more cases once one has failed or is broken."`
	Retries      *int           `name:"retries" commands:"test" group:"Running" file:"case" syntax:"count" placeholder:"N" help:"Try a failed or broken case up to N more times. A later pass is marked flaky."`
	Repeat       *int           `name:"repeat" commands:"test" group:"Running" syntax:"count" placeholder:"N" help:"Run the selection N times."`
	UntilFailure *bool          `name:"until-failure" commands:"test" group:"Running" help:"Repeat until a case fails, at most --repeat times if that is given."`
	Shuffle      *bool          `name:"shuffle" commands:"test" group:"Running" help:"Run in a random order, and print its seed."`
	Seed         *uint64        `name:"seed" commands:"test" group:"Running" placeholder:"N" help:"Shuffle into the order of this seed."`
	Deadline     *time.Duration `name:"deadline" commands:"test" group:"Running" syntax:"duration" placeholder:"DURATION" help:"Stop the whole run after this long. Cleanups still run."`
	SlowAfter    *time.Duration `name:"slow-after" commands:"test" group:"Running" file:"case" syntax:"duration" placeholder:"DURATION" help:"Tell of a case that runs this long. 0 is never. Default: 60s."`

	Timeout        *time.Duration     `name:"timeout" commands:"test debug" group:"Hangs and leaks" file:"case" rerun:"" syntax:"duration" placeholder:"DURATION" help:"Limit every body to this, whatever its metadata says. 0 is no limit."`
	TimeoutScale   *float64           `name:"timeout-scale" commands:"test debug" group:"Hangs and leaks" file:"case" rerun:"" placeholder:"FACTOR" help:"Multiply every limit, as for a slow emulator. Default: 1."`
	CleanupTimeout *time.Duration     `name:"cleanup-timeout" commands:"test debug" group:"Hangs and leaks" file:"case" rerun:"" syntax:"duration" placeholder:"DURATION" help:"Limit every cleanup to this. 0 is no limit."`
	OnTimeout      string             `name:"on-timeout" commands:"test debug exec" group:"Hangs and leaks" file:"case" placeholder:"COMMAND" help:"Run this on each process of a hung tree before the kill, and keep its output. {pid} and {exe} are replaced; without {pid} the pid is appended."`
	NoStacks       *bool              `name:"no-stacks" commands:"test debug exec" group:"Hangs and leaks" file:"case" help:"Do not find out where each process of a hung tree was, and run no debugger on it."`
	Keep           *runner.KeepPolicy `name:"keep" commands:"test debug" group:"Hangs and leaks" file:"case" placeholder:"WHICH" complete:"none,failed,all" help:"Keep work directories: none, failed or all. Default: none."`
	OutputLimit    *model.Size        `name:"output-limit" commands:"test debug" group:"Hangs and leaks" file:"case" rerun:"" syntax:"size" placeholder:"SIZE" help:"End a case that writes more than this, such as 100M. Default: 2G."`
	IdleTimeout    *time.Duration     `name:"idle-timeout" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" syntax:"duration" placeholder:"DURATION" help:"End a tree that has printed nothing and used next to no processor time for this long."`
	MaxMemory      *model.Size        `name:"max-memory" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" syntax:"size" placeholder:"SIZE" help:"End a tree whose processes together use more memory than this, such as 2G."`
	MaxProcesses   *int               `name:"max-processes" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" syntax:"count" placeholder:"N" help:"End a tree that has more processes than this at once."`
	Strategy       *killtree.Strategy `name:"strategy" commands:"test debug exec" group:"Hangs and leaks" rerun:"" environ:"ATFRUN_STRATEGY" config:"strategy" placeholder:"NAME" complete:"strategy" help:"How to end a tree: auto, a name from \"atfrun strategies\", or several joined by +. Default: $$ATFRUN_STRATEGY, else auto."`
	Grace          *time.Duration     `name:"grace" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" syntax:"duration" placeholder:"DURATION" help:"Send SIGTERM first, and wait this long before SIGKILL."`
	Leaks          *runner.LeakPolicy `name:"leaks" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" placeholder:"POLICY" complete:"report,fail,ignore" help:"Processes left running are always killed. Also: report, fail or ignore. Default: report."`
	ExpectProcess  []string           `name:"expect-process" commands:"test debug exec" group:"Hangs and leaks" file:"case" rerun:"" sep:"none" placeholder:"COMMAND" help:"A process with exactly this command line is killed but is no leak. exe:PROGRAM matches by the executable alone. Repeatable."`

	Attach            []string `name:"attach" commands:"test" group:"Results" file:"case" sep:"none" placeholder:"GLOB" help:"Store the files that match, such as **/*.log, with each failure. Repeatable."`
	RecordEnvironment *bool    `name:"record-environment" commands:"test" group:"Results" help:"Store the environment with the run, secrets and all."`
}

// A Shard is part Index, from 1, of Count.
type Shard struct{ Index, Count int }

// check refuses values that the fields' types allow but that mean nothing.
func (s *Settings) check() error {
	switch scale := setting.Or(s.TimeoutScale, 1); {
	case !(scale > 0) || math.IsInf(scale, 0):
		return setting.Errorf("--timeout-scale %v: want a number above 0", scale)
	case setting.Or(s.Repeat, 1) < 1:
		return setting.Errorf("--repeat %d: want 1 or more", *s.Repeat)
	case s.Shard != nil && (s.Shard.Index < 1 || s.Shard.Index > s.Shard.Count):
		return setting.Errorf("--shard %d/%d: want I/N, with I from 1 to N", s.Shard.Index, s.Shard.Count)
	case s.Kyuafile != "" && s.Interface != nil:
		return setting.Errorf("--kyuafile and --interface can't be used together")
	}
	for _, glob := range s.Attach {
		if glob == "" || !doublestar.ValidatePathPattern(glob) {
			return setting.Errorf("--attach %q: want a glob, such as **/*.log", glob)
		}
	}
	for _, flag := range s.GoFlags {
		if err := gotool.CheckFlag(flag); err != nil {
			return setting.Errorf("--go-flag '%s': %w", flag, err)
		}
	}
	for field := range setting.Fields(s) {
		if value := reflect.Indirect(field.Value); value.CanInt() && value.Int() < 0 {
			return setting.Errorf("%s %v: want 0 or more", field.Flag(), value)
		}
	}
	return nil
}

// runnerOptions resolves the settings that govern the cases.
func (s *Settings) runnerOptions(config *suite.Config) (options runner.Options, err error) {
	options = runner.Options{
		Jobs:    cmp.Or(setting.Or(s.Jobs, config.Parallelism), 1),
		Shell:   setting.Or(s.AtfSh, shell.Auto),
		GoFlags: s.GoFlags,

		Architecture:     config.Architecture,
		Platform:         config.Platform,
		ExecEnvs:         config.ExecEnvs,
		UnprivilegedUser: config.UnprivilegedUser,

		Timeout:        s.Timeout,
		CleanupTimeout: s.CleanupTimeout,
		TimeoutScale:   setting.Or(s.TimeoutScale, 1),
		Grace:          setting.Or(s.Grace, 0),
		SlowAfter:      setting.Or(s.SlowAfter, time.Minute),
		OutputLimit:    setting.Or(s.OutputLimit, 0),
		IdleTimeout:    setting.Or(s.IdleTimeout, 0),
		MaxMemory:      setting.Or(s.MaxMemory, 0),
		MaxProcesses:   setting.Or(s.MaxProcesses, 0),
		Leaks:          setting.Or(s.Leaks, runner.LeaksReport),
		NoStacks:       setting.Or(s.NoStacks, false),
		Keep:           setting.Or(s.Keep, runner.KeepNone),
		Attach:         s.Attach,

		Retries:      setting.Or(s.Retries, 0),
		FailFast:     setting.Or(s.FailFast, false),
		Rounds:       setting.Or(s.Repeat, 0),
		UntilFailure: setting.Or(s.UntilFailure, false),
	}
	if options.OnTimeout, err = setting.OnTimeout(s.OnTimeout); err != nil {
		return options, err
	}
	if options.Expected, err = setting.ExpectedProcesses(s.ExpectProcess); err != nil {
		return options, err
	}
	options.Strategy, err = setting.Strategy(s.Strategy, config)
	return options, err
}
