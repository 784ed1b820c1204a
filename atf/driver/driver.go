package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
)

// Init must be called first in main, or in TestMain. A run starts the program
// again as its helpers: atf-check, atf-sh, the supervisors and the reader of
// Kyuafiles. In such a process Init does that job and never returns.
func Init() {
	runner.Init()
	suite.Init()
}

// Run is [Load], [New], [Driver.Run] and [Driver.Close]. What a Kyuafile prints
// goes to stderr, as does a warning about files that cannot be removed. If
// either of the first two fails, or ctx ends before they are done, there is an
// error and no event.
func Run(ctx context.Context, settings Settings, options Options, emit func(model.Event) error) error {
	source, err := Load(ctx, settings, os.Stderr)
	if err != nil {
		return err
	}
	d, err := New(source, options)
	if err != nil {
		return err
	}
	runErr, closeErr := d.Run(ctx, emit), d.Close()
	if errors.Is(closeErr, runner.ErrFilesLeft) {
		fmt.Fprintf(os.Stderr, "warning: %q\n", closeErr)
		return runErr
	}
	return errors.Join(runErr, closeErr)
}

// Options are what a front end adds to the user's [Settings]. All may be left out.
type Options struct {
	// AdoptOrphans makes [New] call [killtree.AdoptOrphans], as atfrun does. Without
	// it, a daemon can outlive a case that kills its own supervisor. Set it unless the
	// program goes on to start children by other means, such as os/exec.
	AdoptOrphans bool

	// Version is recorded as the runner's. The default is this module's.
	Version string
	// Command is how the user starts a run, such as {"atfrun", "test"}. With the
	// settings added as flags, reports show it as the way to run a case again.
	Command []string
	// Timings are how long the cases took before. They balance the shards.
	Timings map[model.CaseID]time.Duration
	// Estimates are how long the cases are expected to take. With several jobs and no
	// shuffle, the longest start first. They never change which cases run, so unlike
	// Timings they may differ between the machines that run the shards.
	Estimates map[model.CaseID]time.Duration
	// Admit is given each program's selected cases while the rest are still being
	// listed, one call at a time. An error from it ends the run.
	Admit func([]model.Case) error
	// Narrow is given what the filters select, before it is sharded and
	// shuffled, and returns the cases to keep. An error from it ends the run.
	Narrow func(Listing) ([]model.Case, error)

	// Stdout and Stderr get a copy of each case's output as it is written.
	Stdout, Stderr io.Writer
	// Building is called before the tests of that many Go packages are built.
	Building func(packages int)
	// BeforeCase is as in [runner.Options].
	BeforeCase func(ctx context.Context)
	// BeforeCleanup is called after each body. The case goes on when it returns.
	BeforeCleanup func(ctx context.Context, workDir string, body model.Outcome)
}

// A Driver lists and runs one suite. List and Run must not overlap; SkipCleanups,
// Pause and Resume may be called from any goroutine.
type Driver struct {
	source  Source
	options Options
	jobs    int
	// warnings are about the settings.
	warnings []string
	runner   *runner.Runner
	// overrides is nil if every program runs as its suite says.
	overrides *overrides
	// selecting keeps calls of selectCases from overlapping.
	selecting sync.Mutex
}

// New returns a Driver, which the caller must close, or says why the settings
// cannot work on this machine. It fails if the program has not called [Init].
func New(source Source, options Options) (*Driver, error) {
	settings := &source.Settings
	if err := settings.check(); err != nil {
		return nil, err
	}
	if err := checkGoArgs(&source); err != nil {
		return nil, err
	}
	forRunner, err := settings.runnerOptions(source.Config)
	if err != nil {
		return nil, err
	}
	forRunner.Stdout, forRunner.Stderr, forRunner.BeforeCleanup = options.Stdout, options.Stderr, options.BeforeCleanup
	forRunner.BeforeCase, forRunner.Building = options.BeforeCase, options.Building
	if settings.Seed == nil && setting.Or(settings.Shuffle, false) {
		settings.Seed = new(uint64(rand.Uint32())) // short to type, and exact in any JSON reader
	}
	d := &Driver{source: source, options: options, jobs: forRunner.Jobs}
	forRunner.Listed = d.selectCases
	if d.overrides, err = newOverrides(&d.source); err != nil {
		return nil, err
	}
	if source.project != nil {
		forRunner.Fixtures, forRunner.ForCase = source.project.file.Fixtures, d.overrides.optionsFor
	}
	// The user hears of this now, and not in the report of a hang that may not come again.
	if command := forRunner.OnTimeout; command != nil && command[0] != "{exe}" {
		if _, err := exec.LookPath(command[0]); err != nil {
			d.warnings = append(d.warnings, "--on-timeout: "+err.Error())
		}
	}
	if options.AdoptOrphans {
		killtree.AdoptOrphans()
	}
	if d.runner, err = runner.New(forRunner); err != nil {
		return nil, err
	}
	return d, nil
}

// RerunCommand returns [Options.Command] with the settings that bear on a verdict.
// It runs one case again once the case's ID is appended. The command in
// [model.RunStarted] differs: it lacks the values of variables, which may be secrets.
func (d *Driver) RerunCommand() []string {
	return d.source.rerunCommand(d.options.Command, false)
}

// SkipCleanups kills the cleanup routines that are running, and starts no more.
func (d *Driver) SkipCleanups() { d.runner.SkipCleanups() }

// Pause stops every running case, and its deadline, until Resume.
func (d *Driver) Pause() { d.runner.Pause() }

// Resume undoes Pause.
func (d *Driver) Resume() { d.runner.Resume() }

// Close ends the helper processes and removes the run's temporary files. An error
// that is [runner.ErrFilesLeft] deserves only a warning.
func (d *Driver) Close() error { return d.runner.Close() }
