package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// attempt takes one case through its whole life.
func (r *Runner) attempt(ctx context.Context, c model.Case, id model.Attempt, notify func(model.Event)) (*model.Result, error) {
	result := &model.Result{Attempt: id, Suite: c.Program.Suite, Interface: c.Program.Interface, Strategy: r.strategy.String()}
	if c.Metadata != nil {
		result.Metadata = *c.Metadata
	}
	if c.ListFailure != nil {
		result.Outcome, result.Stderr = broken(c.ListFailure.Reason), c.ListFailure.Stderr
		return result, nil
	}
	machine := r.machine
	machine.HasUnprivilegedUser = r.unprivilegedUser(c.Program) != ""
	if reason := protocol.Unmet(c, machine); reason != "" {
		result.Outcome = model.Outcome{Verdict: model.Skipped, Reason: reason}
		return result, nil
	}
	user, err := r.userFor(c)
	if err != nil {
		result.Outcome = broken(fmt.Sprintf("Cannot run as %v", err))
		return result, nil
	}
	e, err := r.newExecution(id.Slot, c.Program, user, result)
	if err != nil {
		return nil, err
	}

	// A reader that is slow to take a notice must not delay the deadline.
	var notices sync.WaitGroup
	defer notices.Wait()
	e.slow = func(elapsed, limit time.Duration) {
		notices.Go(func() { notify(&model.CaseSlow{Attempt: id, Elapsed: elapsed, Limit: limit}) })
	}
	if err := e.runCase(ctx, c); err != nil {
		return nil, fmt.Errorf("%v: %w", id.Case, err)
	}
	return result, nil
}

func (e *execution) runCase(ctx context.Context, c model.Case) error {
	result := e.result
	result.Interpreter = e.launch.Interpreter
	stopStdout, stopStderr := e.stdout.Follow(e.options.Stdout), e.stderr.Follow(e.options.Stderr)

	last, err := e.runBody(ctx, c)
	body, bodyFailed := last, !result.Verdict.Good()
	if bodyFailed {
		result.FilesLeft = e.files.List() // before a cleanup removes the evidence
	}
	willClean := c.Metadata.HasCleanup && (body.child != nil || body.lost != nil)
	if willClean || e.options.BeforeCleanup != nil && body.child != nil {
		// Daemons stay: a cleanup stops them by their pid files, and fails if they are gone.
		e.endAttached(body)
		last = step{}
		if e.options.BeforeCleanup != nil {
			e.options.BeforeCleanup(ctx, e.files.WorkDir(), result.Outcome)
		}
	}
	if body.Exit.CoreDumped && !result.Verdict.Good() {
		result.Backtrace = e.backtrace(ctx, body.child.PID())
	}
	if willClean {
		last, err = e.runCleanup(c)
	}
	e.sweep(last)
	e.removeJail()

	stopStdout()
	stopStderr()
	result.Stdout, result.Stderr = e.stdout.Output(), e.stderr.Output()
	e.judgeAftermath()
	if !result.Verdict.Good() {
		if !bodyFailed {
			result.FilesLeft = e.files.List()
		}
		// A case that could not write its output could not say that this was why.
		if protocol.Unmet(model.Case{Program: c.Program, Metadata: &model.Metadata{DiskSpace: 1}}, e.machine) != "" {
			result.Warnings = append(result.Warnings, "the disk of its work directory is full (free some space, or set TMPDIR)")
		}
	}
	e.release(body.child != nil && (e.options.Keep == KeepAll || e.options.Keep == KeepFailed && !result.Verdict.Good()))
	return err
}

func (e *execution) runBody(ctx context.Context, c model.Case) (step, error) {
	if ready, err := e.createJail(ctx, c); !ready {
		return step{}, err
	}
	result := e.result
	limit := e.options.limit(c.Metadata.Limit(), e.options.Timeout)
	body, err := e.run(ctx, model.Body, protocol.BodyInvocation(c, e.files.ResultFile()), limit)
	if cause, ok := errors.AsType[unstartable](err); ok {
		result.Outcome = protocol.Unstartable(c.Program, cause.error)
		return body, nil
	}
	result.Duration, result.TimedOut = body.elapsed, body.TimedOut
	if body.exited() {
		result.Exit = &body.Exit
	}
	switch {
	case err != nil:
	case body.lost != nil:
		result.Outcome = lostOutcome(body.lost)
	case body.cut == cutByInterrupt:
		result.Outcome, result.Interrupted = interruptedOutcome(), true
	case body.cut == cutByOutput || e.overflowing():
		result.Outcome = e.overflowOutcome()
	default:
		// Read now, before a process that was left behind can change the answer.
		evidence := protocol.Evidence{Ending: body.Ending, Stdout: e.stdout.Reader()}
		evidence.Result, evidence.ResultErr = e.files.ReadResult(protocol.MaxResultSize)
		result.Outcome = protocol.Judge(c, evidence)
	}
	return body, err
}

// runCleanup is not ended by the first interrupt, whose mess it is there to clear.
func (e *execution) runCleanup(c model.Case) (step, error) {
	result := e.result
	if e.cleanups.Err() != nil {
		e.abandonCleanup()
		return step{cut: cutByInterrupt}, nil
	}
	// What a body that was cut for its output wrote is not held against the cleanup.
	if e.overflowing() {
		e.outputLimit = max(e.stdout.Size(), e.stderr.Size()) + int64(min(e.options.OutputLimit, 1<<20))
	}
	limit := e.options.limit(protocol.CleanupLimit(c), e.options.CleanupTimeout)
	cleanup, err := e.run(e.cleanups, model.Cleanup, protocol.CleanupInvocation(c, e.files.ResultFile()), limit)
	if cause, ok := errors.AsType[unstartable](err); ok {
		e.warn("cannot start the cleanup", cause.error)
		cleanup.Exit, err = model.Exit{Code: 1}, nil
	}
	switch {
	case cleanup.lost != nil:
		e.spoil(lostOutcome(cleanup.lost))
	case cleanup.cut == cutByInterrupt:
		e.abandonCleanup()
	case cleanup.cut == cutByOutput:
		e.spoil(e.overflowOutcome())
	case err == nil:
		result.Outcome = protocol.JudgeCleanup(c, result.Outcome, cleanup.Ending)
	}
	return cleanup, err
}

func (e *execution) abandonCleanup() {
	e.result.Interrupted = true
	e.spoil(broken("Test case cleanup was interrupted"))
	e.result.Warnings = append(e.result.Warnings, "its cleanup routine did not run to the end")
}

// judgeAftermath applies what was learnt in ending the tree.
func (e *execution) judgeAftermath() {
	if e.lost != nil {
		e.spoil(lostOutcome(e.lost))
	}
	if e.options.Leaks == LeaksFail && e.result.Leaks.Count() > 0 {
		e.spoil(model.Outcome{Verdict: model.Failed, Reason: "Test case leaked " + nameProcesses(e.result.Leaks)})
	}
}

// spoil replaces a good verdict. A bad one stands, being nearer the cause.
func (e *execution) spoil(outcome model.Outcome) {
	if e.result.Verdict.Good() {
		e.result.Outcome = outcome
	}
}

func (e *execution) overflowOutcome() model.Outcome {
	return broken(fmt.Sprintf("Test case wrote more than %v bytes of output", e.options.OutputLimit))
}

func interruptedOutcome() model.Outcome { return broken("Test case was interrupted") }

func lostOutcome(cause error) model.Outcome { return broken("Test case was lost: " + cause.Error()) }

func broken(reason string) model.Outcome { return model.Outcome{Verdict: model.Broken, Reason: reason} }
