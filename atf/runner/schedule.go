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
	attempt func(ctx context.Context, c model.Case, id model.Attempt, alone bool, notify func(model.Event)) (*model.Result, error)

	turns turns
	abort context.CancelFunc
	// failed says that a case has a bad verdict that no retry will replace.
	failed atomic.Bool
	// incomplete says that a case was not run, or not to its end.
	incomplete atomic.Bool

	// mu puts the events in one order.
	mu  sync.Mutex
	err error
}

func (s *schedule) run(ctx context.Context, cases []model.Case) (model.Ending, error) {
	running, abort := context.WithCancel(ctx)
	defer abort()
	s.abort = abort

	var shared, exclusive []*model.Case
	for i := range cases {
		if c := &cases[i]; c.Metadata != nil && c.Metadata.Exclusive {
			exclusive = append(exclusive, c)
		} else {
			shared = append(shared, c)
		}
	}
	// Rounds do not overlap, since few cases can run beside themselves.
	for round := 1; len(cases) > 0 && s.needsRound(round); round++ {
		s.runQueue(running, shared, round, s.options.Jobs)
		s.runQueue(running, exclusive, round, 1)
	}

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

// runQueue runs the queue in that many slots, and returns when all are idle.
func (s *schedule) runQueue(ctx context.Context, queue []*model.Case, round, slots int) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for slot := range min(slots, len(queue)) {
		workers.Go(func() {
			for next := taken.Add(1) - 1; next < int64(len(queue)); next = taken.Add(1) - 1 {
				if !s.runCase(ctx, *queue[next], model.Attempt{Case: queue[next].ID(), Round: round, Slot: slot}) {
					s.incomplete.Store(true)
					return
				}
			}
		})
	}
	workers.Wait()
}

// A history is what the attempts at one case in one round have shown so far.
type history struct {
	retries int
	wasBad  bool
	// goesAlone says that the next attempt is to run alone.
	goesAlone bool
}

// runCase runs a case until it has a verdict that stands. It reports false if the run
// was stopped before the case began.
func (s *schedule) runCase(ctx context.Context, c model.Case, id model.Attempt) (done bool) {
	var sofar history
	for id.Try = 1; !done; id.Try++ {
		s.beforeCase(ctx)
		endTurn := s.turns.take(sofar.goesAlone)
		// A later try is made even so, and is interrupted, so that the case has a last result.
		if id.Try == 1 && (ctx.Err() != nil || s.failed.Load() && (s.options.FailFast || s.options.UntilFailure)) {
			endTurn()
			return false
		}
		done = s.runAttempt(ctx, c, id, &sofar)
		endTurn()
	}
	return true
}

// runAttempt reports whether the attempt is the case's last.
func (s *schedule) runAttempt(ctx context.Context, c model.Case, id model.Attempt, sofar *history) (isLast bool) {
	isAlone, options := sofar.goesAlone, s.options.forCase(c)
	id.Start = time.Now()
	s.send(&model.CaseStarted{Attempt: id})
	result, err := s.attempt(ctx, c, id, isAlone, s.send)
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.fail(err)
		return true
	}
	good, canRetry := result.Verdict.Good(), c.ListFailure == nil && ctx.Err() == nil
	hasSurvivors := result.Survivors.Count() > 0 || result.MayHaveSurvivors // they must stay in the result that counts
	if hasSurvivors && options.Leaks == LeaksFail {
		canRetry = false // a later pass would make the run green while they still run
	}
	sofar.goesAlone = result.Retried && !isAlone && canRetry && !hasSurvivors
	result.Retried = sofar.goesAlone || !good && sofar.retries < options.Retries && canRetry
	result.Flaky = good && sofar.wasBad && !result.Retried
	result.Occupied = time.Since(id.Start)
	sofar.wasBad = sofar.wasBad || !good
	if sofar.goesAlone {
		result.Warnings = append(result.Warnings, "this verdict may not be its own doing, so it is to run again alone")
	} else {
		sofar.retries++
	}
	if isAlone {
		result.Warnings = append(result.Warnings, fmt.Sprintf("it ran alone, since try %d was disturbed", id.Try-1))
	}
	if result.Interrupted {
		s.incomplete.Store(true)
	} else if !good && !result.Retried {
		s.failed.Store(true)
	}
	s.send(&model.CaseFinished{Result: *result})
	return !result.Retried
}

func (s *schedule) beforeCase(ctx context.Context) {
	if s.options.BeforeCase != nil {
		s.options.BeforeCase(ctx)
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

func (s *schedule) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.incomplete.Store(true)
	s.abort()
}
