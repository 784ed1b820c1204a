package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/internal/resource"
	"github.com/atfrun/atfrun/internal/treewatch"
)

// attempt runs a case once. It sets Retried if another case may have caused the result.
// alone says that nothing else runs.
func (r *Runner) attempt(ctx context.Context, c model.Case, id model.Attempt, alone bool, notify func(model.Event)) (*model.Result, error) {
	result := r.newResult(c, id)
	defer r.takeListingSurvivors(c, result)
	if c.ListFailure != nil {
		result.Outcome, result.Stderr = broken(c.ListFailure.Reason), c.ListFailure.Stderr
		if live := r.options.Stderr; live != nil && c.Program.Package != nil {
			_, _ = live.Write(slices.Concat(result.Stderr.Head, result.Stderr.Tail)) // as with a case's output, an error changes nothing
		}
		return result, nil
	}
	if alone {
		defer r.beginAlone(ctx, id.Slot)()
	}
	damage, err := r.watchForDamage(id.Slot, func() error {
		claim := r.monitor.Begin(id.Case)
		return r.recordShortages(claim, result, r.checkAndRun(ctx, claim, c, result, notify))
	})
	switch {
	case damage == "" && err != nil:
		return nil, fmt.Errorf("%v: %w", id.Case, err)
	case damage == "":
		return result, nil
	case alone:
		result.Outcome = broken(fmt.Sprintf("Test case damaged the run's temporary directory: %s while it ran alone", damage))
		return result, nil
	case ctx.Err() != nil:
		result.Outcome, result.Interrupted = interruptedOutcome(), true
	case err != nil:
		result.Outcome = notStartedOutcome(err)
	}
	// Even a pass is in doubt, since it may be the culprit's.
	result.Warnings, result.Retried = append(result.Warnings, fmt.Sprintf("%s while it ran", damage)), true
	return result, nil
}

// checkAndRun checks a case's requirements, runs the body and the cleanup, and ends the
// process tree.
func (r *Runner) checkAndRun(ctx context.Context, claim *resource.Claim, c model.Case, result *model.Result, notify func(model.Event)) error {
	machine := r.machine
	machine.HasUnprivilegedUser = r.unprivilegedUser(c.Program) != ""
	failure := r.fixtures.failureFor(&c)
	if failure != nil {
		// A required file may be one that the fixture was to make, so it is no reason to skip.
		c.Metadata = new(*c.Metadata)
		c.Metadata.Files = nil
	}
	if outcome, isMet := protocol.CheckRequirements(c, machine); !isMet {
		_ = r.repair(result.Slot, nil) // free space is measured in the run's directory, which may be gone
		result.Outcome = outcome
		claim.Check(c.Metadata.DiskSpace == 0) // no other requirement depends on a neighbour
		return nil
	}
	if failure != nil {
		result.Outcome = *failure
		return nil
	}
	return r.fixtures.use(ctx, c, func(ctx context.Context, c model.Case) error {
		return r.runInSlot(ctx, claim, c, result, notify)
	})
}

func (r *Runner) runInSlot(ctx context.Context, claim *resource.Claim, c model.Case, result *model.Result, notify func(model.Event)) error {
	id, slot, isSetUp := result.Attempt, result.Slot, len(c.Program.Sharing.SetsUp) > 0
	user, err := r.userFor(c)
	if err != nil {
		result.Outcome = broken(fmt.Sprintf("Cannot run as %v", err))
		return nil
	}
	if isSetUp {
		r.fixtures.beginSetUp(&c, notify)
		slot = r.takeHeldSlot()
	}
	e, err := r.newExecution(r.options.forCase(c), claim, slot, c.Program, user, result)
	if err != nil {
		return err
	}

	// A slow receiver of CaseSlow events must not delay the deadline.
	var slowEvents sync.WaitGroup
	defer slowEvents.Wait()
	e.onSlow = func(elapsed, limit time.Duration) {
		slowEvents.Go(func() { notify(&model.CaseSlow{Attempt: id, Elapsed: elapsed, Limit: limit}) })
	}
	isHeld, err := e.runCase(ctx, c, isSetUp)
	if isHeld {
		r.fixtures.hold(&c, e)
	} else if isSetUp {
		r.giveBackHeldSlot(slot)
	}
	return err
}

func (r *Runner) newResult(c model.Case, id model.Attempt) *model.Result {
	result := &model.Result{Attempt: id, Suite: c.Program.Suite, Interface: c.Program.Interface, Strategy: r.strategy.String()}
	if c.Metadata != nil {
		result.Metadata = *c.Metadata
	}
	return result
}

// runCase runs the body and the cleanup, ends the tree and removes its files. For a set-up case
// that exits by itself it leaves the tree and the files, and reports isHeld. It does so even
// after a bad verdict, since the fixture's clean-up case may expect to find the daemon.
func (e *execution) runCase(ctx context.Context, c model.Case, isSetUp bool) (isHeld bool, err error) {
	result := e.result
	result.Interpreter, e.stopping = e.launch.Interpreter, ctx.Done()
	e.follow()

	last, err := e.runBody(ctx, c)
	e.claim.Check(result.Verdict == model.Passed)
	body, bodyFailed := last, !result.Verdict.Good()
	if bodyFailed {
		result.FilesLeft = e.filesLeft() // before a cleanup removes the evidence
	}
	willClean := c.Metadata.HasCleanup && (body.child != nil || body.lost != nil)
	if willClean || e.options.BeforeCleanup != nil && body.child != nil {
		if willClean || !body.exited() { // otherwise what still runs is a leak, or belongs to a fixture
			// Daemons stay: a cleanup stops them by their pid files, and fails if they are gone.
			e.endBodyProcesses(body)
			last = step{}
		}
		if e.options.BeforeCleanup != nil {
			e.options.BeforeCleanup(ctx, e.files.WorkDir(), result.Outcome)
		}
	}
	if body.Exit.CoreDumped && !result.Verdict.Good() {
		result.Backtrace = e.backtrace(ctx, body.child.PID())
	}
	if willClean {
		e.findAttachments() // even after a pass, since the cleanup may both fail and remove them
		e.repairFiles()
		last, err = e.runCleanup(c, body)
		e.claim.Check(result.Verdict == model.Passed)
	}
	if isHeld = isSetUp && last.exited(); !isHeld {
		e.endTree(last)
		e.claim.RecordHeld(resource.Memory, int64(result.Usage.PeakMemory))
		e.removeJail()
	}
	hideVariables(result, c.Program)

	e.follower.Stop()
	result.Stdout, result.Stderr = e.slot.stdout.Output(), e.slot.stderr.Output()
	e.overrideIfLostOrLeaked()
	e.runner.fixtures.overrideIfFailed(ctx, &c, result)
	if !result.Verdict.Good() && !bodyFailed {
		result.FilesLeft = e.filesLeft()
	}
	if !result.Verdict.Good() {
		e.attachFiles()
		e.awaitRemoval(ctx)
	}
	if !isHeld {
		e.releaseFiles(body.child != nil && e.options.keeps(!result.Verdict.Good()))
	}
	return isHeld, err
}

func (e *execution) runBody(ctx context.Context, c model.Case) (step, error) {
	if ready, err := e.createJail(ctx, c); !ready {
		return step{}, err
	}
	result := e.result
	limit := e.options.limit(c.Metadata.Limit(), e.options.Timeout)
	e.expectsTimeout = func() bool {
		return protocol.Judge(c, e.evidence(protocol.Ending{TimedOut: true, Limit: limit}, protocol.MaxResultSize)).Verdict.Good()
	}
	invocation, alarm := e.setAlarm(protocol.BodyInvocation(c, e.files.ResultFile()), limit)
	body, err := e.run(ctx, model.Body, invocation, limit)
	e.allowForAlarm(alarm, &body)
	if cause, ok := errors.AsType[startError](err); ok {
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
	case body.stop == treewatch.Interrupt:
		result.Outcome, result.Interrupted = interruptedOutcome(), true
	case body.excess != "":
		result.Outcome = broken("Test case " + body.excess)
	case body.stop == treewatch.TooMuchOutput || e.hasTooMuchOutput():
		result.Outcome = e.tooMuchOutputOutcome()
	default:
		// Read the result now, before a process that was left behind can change it.
		outcome, warnings := protocol.JudgeWithWarnings(c, e.evidence(body.Ending, protocol.MaxResultSize))
		result.Outcome, result.Warnings = outcome, append(result.Warnings, warnings...)
	}
	if body.hang != nil && e.slot.stdout.Size() <= maxSearchedOutput {
		body.hang.Tests = protocol.RunningTests(c, e.slot.stdout.Reader())
	}
	e.explain(body, !c.Metadata.HasCleanup)
	if body.exited() || e.slot.stdout.Size() <= maxSearchedOutput {
		result.Subtests, result.MoreSubtests = protocol.Subtests(c, result.Verdict, e.slot.stdout.Reader())
	}
	return body, err
}

// runCleanup runs the case's cleanup routine. It does so even after the first
// interrupt, since an interrupted body needs its cleanup most.
func (e *execution) runCleanup(c model.Case, body step) (step, error) {
	result := e.result
	if e.runner.cleanupCtx.Err() != nil {
		e.recordUnfinishedCleanup()
		return step{stop: treewatch.Interrupt}, nil
	}
	// If the body passed the limit on output, the cleanup gets some room of its own.
	if e.hasTooMuchOutput() {
		e.outputLimit = max(e.slot.stdout.Size(), e.slot.stderr.Size()) + int64(min(e.options.OutputLimit, 1<<20))
	}
	asATFRun := c.Program.Dialect == model.ATFRun
	if asATFRun {
		e.follower.EndLines()
	}
	limit := e.options.limit(protocol.CleanupLimit(c), e.options.CleanupTimeout)
	cleanup, err := e.run(e.runner.cleanupCtx, model.Cleanup, protocol.CleanupInvocation(c, e.files.ResultFile()), limit)
	if cause, ok := errors.AsType[startError](err); ok {
		e.warn("cannot start the cleanup", cause.error)
		cleanup.Exit, err = model.Exit{Code: 1}, nil
	}
	switch {
	case cleanup.lost != nil:
		e.overrideGoodVerdict(lostOutcome(cleanup.lost))
	case cleanup.stop == treewatch.Interrupt:
		e.recordUnfinishedCleanup()
	case cleanup.excess != "":
		e.overrideGoodVerdict(broken("Test case cleanup " + cleanup.excess))
	case cleanup.stop == treewatch.TooMuchOutput:
		e.overrideGoodVerdict(e.tooMuchOutputOutcome())
	case err == nil:
		if asATFRun {
			// atf-run reads the result only now, so a cleanup that calls atf_fail fails the case.
			e.overrideGoodVerdict(protocol.Judge(c, e.evidence(body.Ending, protocol.MaxResultSize)))
		}
		result.Outcome = protocol.JudgeCleanup(c, result.Outcome, cleanup.Ending)
	}
	e.explain(cleanup, true)
	return cleanup, err
}

func (e *execution) recordUnfinishedCleanup() {
	e.result.Interrupted = true
	e.overrideGoodVerdict(broken("Test case cleanup was interrupted"))
	e.result.Warnings = append(e.result.Warnings, "its cleanup routine did not run to the end")
}
