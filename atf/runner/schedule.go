package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// A schedule decides which case runs when, and knows nothing of processes.
type schedule struct {
	options *Options
	emit    func(model.Event) error
	// attempt runs a case once, and may send events through notify until it returns. It sets
	// Retried to ask for another attempt, alone, which uses up none of the user's retries.
	attempt  func(ctx context.Context, c model.Case, id model.Attempt, alone bool, notify func(model.Event)) (*model.Result, error)
	fixtures *fixtures
	// cleanupCtx is for the cases that clean up a fixture, which an interrupt does not stop.
	cleanupCtx context.Context

	turns turns
	// running ends when the run is stopped or aborted.
	running context.Context
	abort   context.CancelFunc
	// starting ends when nothing more is to be started: with running, or at a failure that stops the run.
	starting     context.Context
	stopStarting context.CancelFunc
	// failed says that a case has a bad verdict that no retry will replace.
	failed atomic.Bool
	// incomplete says that a case was not run, or not to its end.
	incomplete atomic.Bool

	// err is the first error. It is read when all slots are idle.
	err     error
	errOnce sync.Once

	// mu puts the events in one order.
	mu sync.Mutex
}

func (s *schedule) run(ctx context.Context, cases []model.Case) (model.Ending, error) {
	running, abort := context.WithCancel(ctx)
	defer abort()
	s.running, s.abort = running, abort
	s.starting, s.stopStarting = context.WithCancel(running)

	// Rounds do not overlap, since few cases can run beside themselves.
	for round := 1; len(cases) > 0 && s.needsRound(round); round++ {
		s.runRound(cases, round)
	}
	s.sendAll(s.fixtures.endAll())

	switch {
	case s.err != nil:
		return model.Aborted, s.err
	case !s.incomplete.Load():
		return model.Completed, nil
	case errors.Is(context.Cause(ctx), context.DeadlineExceeded):
		return model.OutOfTime, nil
	case ctx.Err() != nil:
		return model.Interrupted, nil
	default:
		return model.FailedFast, nil
	}
}

func (s *schedule) needsRound(round int) bool {
	if s.options.UntilFailure && s.options.Rounds == 0 {
		return !s.incomplete.Load() && !s.failed.Load()
	}
	return !s.incomplete.Load() && round <= max(1, s.options.Rounds)
}

// runRound runs each case once, and returns when all slots are idle.
func (s *schedule) runRound(cases []model.Case, round int) {
	s.fixtures.beginRound(cases, !s.needsRound(round+1))
	queue := newQueue(cases, s.fixtures.isUnstarted)
	var workers sync.WaitGroup
	for slot := range min(s.options.Jobs, len(cases)) {
		workers.Go(func() {
			for {
				j, ok, err := queue.take()
				if err != nil {
					s.fail(err)
				}
				if !ok {
					return
				}
				s.runJob(j, model.Attempt{Case: j.c.ID(), Round: round, Slot: slot})
				queue.finish(j)
			}
		})
	}
	workers.Wait()
}

// runJob is called for every job even after the run has been stopped, so that the
// fixtures are taken down in their order.
func (s *schedule) runJob(j job, id model.Attempt) {
	switch {
	case j.fixture != "" && s.starting.Err() != nil:
		s.fixtures.markNotStarted(j.fixture)
	case j.fixture != "":
		defer s.turns.take(false)()
		if err := s.fixtures.start(s.starting, j.fixture, id.Slot, s.send); err != nil {
			s.fail(err)
		}
	case s.fixtures.isRequiredCleanup(j.c):
		s.runCase(s.cleanupCtx, s.cleanupCtx, *j.c, id)
	default:
		s.runCase(s.running, s.starting, *j.c, id)
	}
}

// attemptsSoFar records what the attempts at one case in one round have shown so far.
type attemptsSoFar struct {
	retries int
	wasBad  bool
	// nextIsAlone says that the next attempt is to run alone.
	nextIsAlone bool
}

// runCase runs a case until it has a final verdict. If starting has ended before the first
// try, the case is not run.
func (s *schedule) runCase(ctx, starting context.Context, c model.Case, id model.Attempt) {
	var soFar attemptsSoFar
	for isLast := false; !isLast; {
		id.Try++
		s.beforeCase()
		endTurn := s.turns.take(soFar.nextIsAlone)
		// A retry is made even then, and is interrupted at once, so that the case has a final result.
		if isLast = id.Try == 1 && starting.Err() != nil; isLast {
			s.incomplete.Store(true)
			s.sendAll(s.fixtures.release(&c, nil))
		} else {
			isLast = s.runAttempt(ctx, c, id, &soFar)
		}
		endTurn()
	}
}

// runAttempt reports whether the attempt is the case's last.
func (s *schedule) runAttempt(ctx context.Context, c model.Case, id model.Attempt, soFar *attemptsSoFar) (isLast bool) {
	isAlone, options := soFar.nextIsAlone, s.options.forCase(c)
	id.Start = time.Now()
	s.send(&model.CaseStarted{Attempt: id})
	result, err := s.attempt(ctx, c, id, isAlone, s.send)
	if err != nil {
		s.fail(err)
		s.sendAll(s.fixtures.release(&c, nil))
		return true
	}
	good, canRetry := result.Verdict.Good(), c.ListFailure == nil && ctx.Err() == nil && !s.fixtures.hasFailed(&c)
	hasSurvivors := result.HasSurvivors() // they must stay in the final result
	if hasSurvivors && options.Leaks == LeaksFail {
		canRetry = false // a later pass would make the run green while they still run
	}
	soFar.nextIsAlone = result.Retried && !isAlone && canRetry && !hasSurvivors
	result.Retried = soFar.nextIsAlone || !good && soFar.retries < options.Retries && canRetry
	result.Occupied = time.Since(id.Start)
	var over []*model.FixtureFinished
	if !result.Retried {
		over = s.fixtures.release(&c, result)
		good = result.Verdict.Good() // a fixture's survivors may have failed it
	}
	result.Flaky = good && soFar.wasBad && !result.Retried
	soFar.wasBad = soFar.wasBad || !good
	if soFar.nextIsAlone {
		result.Warnings = append(result.Warnings, "this verdict may not be its own doing, so it is to run again alone")
	} else {
		soFar.retries++
	}
	if isAlone {
		result.Warnings = append(result.Warnings, fmt.Sprintf("it ran alone, since try %d was disturbed", id.Try-1))
	}
	if result.Interrupted {
		s.incomplete.Store(true)
	} else if !good && !result.Retried {
		s.failed.Store(true)
		if s.options.FailFast || s.options.UntilFailure {
			s.stopStarting()
		}
	}
	s.send(&model.CaseFinished{Result: *result})
	s.sendAll(over)
	return !result.Retried
}

func (s *schedule) beforeCase() {
	if s.options.BeforeCase != nil {
		s.options.BeforeCase(s.running)
	}
}

// send emits an event, even after an earlier one failed: with stdout closed, the
// journal can still take the results of the cases that were running.
func (s *schedule) send(event model.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.emit(event); err != nil {
		s.fail(err)
	}
}

func (s *schedule) sendAll(events []*model.FixtureFinished) {
	for _, event := range events {
		s.send(event)
	}
}

func (s *schedule) fail(err error) {
	s.errOnce.Do(func() { s.err = err })
	s.incomplete.Store(true)
	s.abort()
}
