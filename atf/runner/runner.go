package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/atfrun/atfrun/atf/check"
	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/runner/internal/capture"
	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/internal/resource"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// Init must be called first in main, or in TestMain. The runner starts the
// program again as atf-check, as atf-sh and as a supervisor, and in such a
// process Init does that job and never returns. It includes [killtree.Init].
func Init() {
	// A suite starts atf-check thousands of times, so it comes first.
	helper.Serve(helper.Check, check.Main)
	helper.Serve(helper.Shell, shell.Main)
	helper.Serve(helper.RemoveSlot, removeSlotMain)
	helper.Serve(helper.RemoveJail, removeJailMain)
	helper.Serve(helper.TakeGoTest, gotool.TakeMain)
	killtree.Init()
}

// A Runner lists and runs cases. Build, List and Run must not overlap;
// SkipCleanups, Pause and Resume may be called from any goroutine.
type Runner struct {
	options  Options
	strategy killtree.Strategy
	machine  protocol.Machine
	area     *scratch.Area
	monitor  *resource.Monitor
	commands *commandBuilder
	clock    treewatch.Clock
	// cleanupCtx is the context of cleanup routines. SkipCleanups cancels it.
	cleanupCtx   context.Context
	skipCleanups context.CancelFunc

	damage damageLog
	// attached counts the bytes of the files that were stored with results.
	attached atomic.Int64

	listingsMu sync.Mutex
	// listingSurvivors holds the listings that left survivors, by program ID, until a case reports them.
	listingSurvivors map[string]*model.Result
	// parsing lets one large list of cases be parsed at a time.
	parsing sync.Mutex

	// fixtures are those of the present run.
	fixtures *fixtures

	// mu guards the slices. Each slot is used by one goroutine at a time.
	mu    sync.Mutex
	slots []*slot
	// isHeld says which of the slots from firstHeldSlot on are in use.
	isHeld []bool
}

// New returns a Runner, which the caller must close. It fails if the program
// has not called [Init].
func New(options Options) (*Runner, error) {
	if err := helper.Require(helper.Check); err != nil {
		return nil, err
	}
	strategy, err := options.Strategy.Resolve()
	if err != nil {
		return nil, err
	}
	area, err := scratch.NewArea(jail.RemoveOfRun)
	if err != nil {
		return nil, err
	}
	options.Jobs = max(1, options.Jobs)
	options.OutputLimit = cmp.Or(options.OutputLimit, defaultOutputLimit)
	options.Stdout, options.Stderr = capture.OneAtATime(options.Stdout), capture.OneAtATime(options.Stderr)
	r := &Runner{options: options, strategy: strategy, area: area, machine: protocol.ThisMachine()}
	r.machine.Architecture = cmp.Or(options.Architecture, r.machine.Architecture)
	r.machine.Platform = cmp.Or(options.Platform, r.machine.Platform)
	r.machine.ExecEnvs, r.machine.WorkDir = options.ExecEnvs, area.Path()
	r.commands = newCommandBuilder(shell.NewLauncher(options.Shell, area.Path()))
	r.monitor = resource.New(filepath.Dir(area.Path()), options.Jobs)
	r.cleanupCtx, r.skipCleanups = context.WithCancel(context.Background())
	return r, nil
}

// Strategy returns the kill strategy in force.
func (r *Runner) Strategy() killtree.Strategy { return r.strategy }

// Run runs the cases in order as far as their [model.Sharing] allows, the exclusive
// ones last and alone. It emits the events of each attempt and fixture, one at a time;
// package driver adds those that open and close a run. An error from emit aborts the run.
//
// When ctx ends, nothing more is started, the running bodies are killed, and
// their cleanups are run. Every tree is gone when Run returns.
func (r *Runner) Run(ctx context.Context, cases []model.Case, emit func(model.Event) error) (model.Ending, error) {
	defer context.AfterFunc(ctx, r.Resume)()
	options := r.options
	var whyFewer string
	if options.Jobs, whyFewer = r.monitor.Fit(min(options.Jobs, len(cases))); whyFewer != "" {
		if err := emit(&model.Warning{Text: whyFewer}); err != nil {
			return model.Aborted, err
		}
	}
	r.fixtures = newFixtures(r, options.Fixtures)
	if err := r.fixtures.checkNames(cases); err != nil {
		return model.Aborted, err
	}
	s := &schedule{options: &options, emit: emit, attempt: r.attempt, fixtures: r.fixtures, cleanupCtx: r.cleanupCtx}
	return s.run(ctx, cases)
}

// SkipCleanups kills the cleanup routines that are running, and starts no more.
func (r *Runner) SkipCleanups() { r.skipCleanups() }

// Pause stops every running case, and its deadline, until Resume.
func (r *Runner) Pause() { r.clock.Pause(func() { r.eachSupervisor((*killtree.Supervisor).Pause) }) }

// Resume undoes Pause.
func (r *Runner) Resume() { r.clock.Resume(func() { r.eachSupervisor((*killtree.Supervisor).Resume) }) }

// ErrFilesLeft is the error of [Runner.Close] when all that went wrong is that some
// temporary files cannot be removed. No result depends on that.
var ErrFilesLeft = errors.New("temporary files are left behind")

// Close ends the supervisors and removes the runner's files.
func (r *Runner) Close() error {
	r.Resume()
	r.skipCleanups()
	r.monitor.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	errs := make([]error, len(r.slots))
	var all sync.WaitGroup
	for i, s := range r.slots {
		if s != nil {
			all.Go(func() { errs[i] = s.close() })
		}
	}
	all.Wait()
	r.slots = nil
	r.commands.anchors.Close()
	filesErr := r.area.Close()
	if err := errors.Join(append(errs, r.area.ReleaseErr())...); err != nil || filesErr == nil {
		return errors.Join(err, filesErr)
	}
	return fmt.Errorf("%w: %w", ErrFilesLeft, filesErr)
}
