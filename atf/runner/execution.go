package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/runner/internal/attach"
	"github.com/atfrun/atfrun/atf/runner/internal/capture"
	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
	"github.com/atfrun/atfrun/internal/explain"
	"github.com/atfrun/atfrun/internal/resource"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// An execution is a program's use of a slot: one work directory, one process
// tree, and one or two commands. It records their exit status, leaks and output in result.
type execution struct {
	runner      *Runner
	options     *Options
	slot        *slot
	program     *model.Program
	launch      launch
	user        *account.Account
	files       *scratch.Case
	claim       *resource.Claim
	result      *model.Result
	outputLimit int64
	// onSlow is called when a command has run for a long time. It may be nil.
	onSlow func(elapsed, limit time.Duration)
	// expectsTimeout reports whether the command that runs has declared that it will
	// hang. It may be nil.
	expectsTimeout func() bool
	// follower is nil unless the output is copied as it is written.
	follower *capture.Follower
	// stopping is closed when the run is told to stop.
	stopping <-chan struct{}
	// supervisorErr is set if the supervisor died.
	supervisorErr error
	// jail is the name of the jail that the commands run in, or "".
	jail string
	// dataDirName is the entry that provideDataDir made in the work directory, or "".
	dataDirName string
	// attachments are the files that have been read so far, in case the result is bad.
	attachments attach.Found
}

// A step is one command of an execution. If the wait for it was cut short, its
// processes still run.
type step struct {
	protocol.Ending
	// child is nil if it could not be started.
	child   *killtree.Child
	stop    treewatch.StopReason
	elapsed time.Duration
	// excess says which limit on the tree was passed, and how, or is "".
	excess string
	// lost is the error that kept the runner from learning the exit status, such as the
	// supervisor's death. It is nil if the wait was cut short.
	lost error
	// hang is nil unless the wait was cut short. Its tree is not filled in yet.
	hang *model.Hang
}

// exited reports whether the command was seen to end by itself.
func (s step) exited() bool { return s.child != nil && s.stop == treewatch.Exited && s.lost == nil }

// slotVariable tells a case the number of its job slot, which no case that runs beside it has.
const slotVariable = "ATFRUN_SLOT"

// A startError is a failure to start that the program is to blame for.
type startError struct{ error }

func (r *Runner) newExecution(
	options *Options, claim *resource.Claim, slotNumber int, p *model.Program, user *account.Account, result *model.Result,
) (*execution, error) {
	s, err := r.slot(slotNumber)
	if err != nil {
		return nil, err
	}
	files, err := s.prepare(user, p.Dialect == model.ATFRun)
	if err != nil {
		return nil, err
	}
	claim.SetHoldings(holdings(s, files.WorkDir()))
	return &execution{
		runner: r, options: options, slot: s, program: p, launch: r.commands.launch(p), user: user, files: files, result: result,
		outputLimit: int64(min(options.OutputLimit, 1<<62)), claim: claim,
	}, nil
}

// run starts a command and waits until it exits or must be ended. An error
// other than a startError is the runner's own.
func (e *execution) run(ctx context.Context, phase model.Phase, invocation protocol.Invocation, limit time.Duration) (step, error) {
	if err := cmp.Or(invocation.Err, e.launch.err); err != nil {
		return step{}, startError{err}
	}
	cmd := e.runner.commands.isolatedCommand(e.launch.Launch, invocation, e.startDir(), e.files.WorkDir(), e.user)
	if cmd.Err != nil {
		return step{}, startError{cmd.Err}
	}
	if err := e.provideDataDir(invocation.DataDir); err != nil {
		return step{}, startError{err}
	}
	cmd.Env = append(cmd.Env, slotVariable+"="+strconv.Itoa(e.result.Slot))
	if e.watchesChecks() {
		cmd.Env = append(cmd.Env, hostshell.CaptureVariable+"="+e.files.Path())
	}
	if e.jail != "" {
		if err := jail.Enter(cmd, e.jail); err != nil {
			return step{}, startError{err}
		}
	}
	meter := treewatch.Meter{Tree: e.slot.supervisor, Limits: e.options.treeLimits(), Printed: e.printed()}
	e.slot.dropLimitsUnless(meter.Limits.Limits)
	e.result.Usage.LimitedBy = meter.Begin()
	began := e.runner.clock.Now()
	child, err := e.slot.start(cmd, invocation.OnePipe)
	switch {
	case phase == model.Cleanup && e.claim.Refused(err):
		return step{}, startError{err} // the body's own daemons may hold what is lacking
	case e.claim.Refused(err):
		return step{}, withLimitsHint(err)
	case errors.Is(err, killtree.ErrSupervisorDied):
		return step{lost: err}, nil
	case err != nil && isRunnersFault(err):
		return step{}, withLimitsHint(err)
	case err != nil:
		return step{}, startError{err}
	}

	s := step{child: child, Ending: protocol.Ending{Limit: limit}}
	wait := treewatch.Watch{Done: child.Done(), Interrupt: ctx.Done(), Limit: limit, HasTooMuchOutput: e.hasTooMuchOutput}
	if invocation.OnePipe {
		wait.Done = e.slot.pipe.EndedAfter(wait.Done)
	}
	if e.onSlow != nil {
		wait.SlowAfter, wait.Slow = e.options.SlowAfter, func(elapsed time.Duration) { e.onSlow(elapsed, limit) }
	}
	var passed treewatch.StopReason
	s.stop, passed, s.elapsed = meter.Wait(wait, &e.runner.clock, began)
	if s.stop == treewatch.Idle && phase == model.Body && e.expectsTimeout != nil && e.expectsTimeout() {
		// Only its deadline can show that it would not have woken up.
		meter.Limits.Idle = 0
		s.stop, passed, s.elapsed = meter.Wait(wait, &e.runner.clock, began)
	}
	s.excess = meter.Limits.Excess(passed, e.result.Usage.LimitedBy)
	if s.stop == treewatch.Exited {
		status, err := child.Wait()
		s.Exit, s.lost = treewatch.ExitOf(status), err
		if invocation.OnePipe && err == nil {
			s.lost = e.slot.pipe.Err()
		}
	} else {
		s.TimedOut = s.stop == treewatch.Deadline
		s.hang = &model.Hang{Phase: phase, Cause: explain.CauseOf(ctx, s.stop), Limit: limit, Elapsed: s.elapsed}
	}
	return s, nil
}

// follow copies the output, as it is written, to the writers that the options name.
func (e *execution) follow() {
	e.follower = capture.Follow(capture.Copy{From: e.slot.stdout, To: e.options.Stdout}, capture.Copy{From: e.slot.stderr, To: e.options.Stderr})
}

// startDir returns the directory that the commands start in.
func (e *execution) startDir() string { return cmp.Or(e.program.Dir, e.files.WorkDir()) }

// evidence gathers what a command wrote, with a result file of up to limit bytes.
func (e *execution) evidence(end protocol.Ending, limit int64) protocol.Evidence {
	evidence := protocol.Evidence{Ending: end, Stdout: e.slot.stdout.Reader(), Stderr: e.slot.stderr.Output(), ResultFile: e.files.ResultFile()}
	evidence.Result, evidence.ResultErr = e.files.ReadResult(limit)
	return evidence
}

func (e *execution) hasTooMuchOutput() bool {
	return e.slot.stdout.Size() > e.outputLimit || e.slot.stderr.Size() > e.outputLimit
}

// releaseFiles removes or keeps the work directory, once the tree is gone.
func (e *execution) releaseFiles(keep bool) {
	e.repairFiles()
	e.slot.releaseOutput(e.user == nil && e.supervisorErr == nil && e.result.Survivors.Count() == 0 && !e.result.MayHaveSurvivors)
	if keep {
		var err error
		if e.result.KeptDir, err = e.files.Keep(); err != nil {
			e.warn("cannot keep the work directory", err)
		}
	}
	unmounted, err := e.files.Remove()
	for _, mount := range unmounted {
		e.result.Warnings = append(e.result.Warnings, "unmounted "+mount+", which was left mounted")
	}
	e.warn("cannot remove the work directory", err)
}

func (e *execution) warn(what string, err error) {
	if err != nil {
		e.result.Warnings = append(e.result.Warnings, fmt.Sprintf("%s: %v", what, err))
	}
}
