package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/report"
)

// A Listing is the outcome of listing a suite and choosing from it.
type Listing struct {
	// Cases are in the order to run them in.
	Cases []model.Case
	Shard model.Shard
	// Warnings come from loading the suite, listing its programs and excluding cases.
	Warnings []string
	// Unmatched are the filters that selected nothing.
	Unmatched []suite.Unmatched
}

// List lists the programs and returns the cases that the plan chooses.
func (s *Session) List() (Listing, error) { return s.list(s.ctx) }

func (s *Session) list(ctx context.Context) (Listing, error) {
	plan := &s.plan
	cases, warnings, err := s.runner.List(ctx, plan.Filter.Programs(plan.Suite.Programs))
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Cases: plan.Filter.Cases(cases), Warnings: slices.Concat(plan.Suite.Warnings, warnings)}
	s.unmatched = plan.Filter.Unmatched()
	listing.Unmatched = s.unmatched
	// One list of exclusions may serve systems that have different cases, so this fails nothing.
	for _, u := range plan.Filter.UnmatchedExclusions() {
		listing.Warnings = append(listing.Warnings, describe("exclusion", u))
	}
	if plan.Narrow != nil {
		if listing.Cases, err = plan.Narrow(listing.Cases); err != nil {
			return listing, err
		}
	}
	if plan.Shard.Count > 0 {
		listing.Cases, listing.Shard = suite.Shard(listing.Cases, plan.Shard.Index, plan.Shard.Count, plan.Timings)
	}
	if plan.Seed != nil {
		suite.Shuffle(listing.Cases, *plan.Seed)
	}
	return listing, nil
}

// Unmatched returns the filters that selected nothing. There are none before the
// programs have been listed.
func (s *Session) Unmatched() []suite.Unmatched { return s.unmatched }

// DescribeUnmatched is atfrun's wording for a filter that selected nothing.
func DescribeUnmatched(u suite.Unmatched) string { return describe("filter", u) }

func describe(kind string, u suite.Unmatched) string {
	text := fmt.Sprintf("no case matches the %s '%s'", kind, u.Pattern)
	if len(u.Suggestions) > 0 {
		text += "; did you mean '" + strings.Join(u.Suggestions, "' or '") + "'?"
	}
	return text
}

// A Display is what the user watches. A [report.Console] is one.
type Display interface {
	Notice(message string)
	Suspend()
	Resume()
}

// Run lists the programs, runs the chosen cases and tells sink of it all, ending
// with RunFinished whatever happens. It leaves sink open. Each filter that
// selects nothing is a warning, and is in the plan, where it fails the run.
// A bad verdict or an interrupt is no error. display may be nil.
func (s *Session) Run(sink report.Sink, display Display) error {
	if display != nil {
		s.watcher.SetHooks(s.hooksFor(display))
	}
	ctx := s.ctx
	if s.plan.Deadline > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.plan.Deadline)
		defer cancel()
	}
	ending, err := s.run(ctx, sink)
	if err != nil && ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		ending, err = model.Interrupted, nil
		if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			ending = model.OutOfTime
		}
	}
	finished := &model.RunFinished{Time: time.Now(), Ending: ending}
	switch {
	case err != nil:
		finished.Ending, finished.Reason = model.Aborted, err.Error()
	case ending == model.Interrupted:
		if sig, ok := s.watcher.Interrupted(); ok {
			finished.Reason = fmt.Sprintf("signal %d", int(sig))
		}
	case ending == model.OutOfTime:
		finished.Reason = "after " + s.plan.Deadline.String()
	}
	if lastErr := sink.Event(finished); err == nil {
		err = lastErr
	}
	return err
}

func (s *Session) run(ctx context.Context, sink report.Sink) (model.Ending, error) {
	plan := &s.plan
	err := sink.Event(&model.RunStarted{
		Time: time.Now(), Runner: plan.Version, Root: plan.Suite.Root, Host: protocol.ThisHost(),
		Strategy: s.runner.Strategy().String(), Jobs: plan.Options.Jobs,
		Rerun: plan.Rerun, Seed: plan.Seed, Environment: plan.Environment,
	})
	if err != nil {
		return model.Aborted, err
	}
	listing, err := s.list(ctx)
	if err != nil {
		return model.Aborted, err
	}
	for _, event := range s.opening(listing) {
		if err := sink.Event(event); err != nil {
			return model.Aborted, err
		}
	}
	return s.runner.Run(ctx, listing.Cases, sink.Event)
}

// opening returns the events between listing and the first case.
func (s *Session) opening(listing Listing) []model.Event {
	var events []model.Event
	for _, warning := range listing.Warnings {
		events = append(events, &model.Warning{Text: warning})
	}
	for _, unmatched := range listing.Unmatched {
		events = append(events, &model.Warning{Text: DescribeUnmatched(unmatched)})
	}
	planned := &model.RunPlanned{Cases: make([]model.CaseID, len(listing.Cases)), Shard: listing.Shard}
	for i, c := range listing.Cases {
		planned.Cases[i] = c.ID()
	}
	for _, unmatched := range listing.Unmatched {
		planned.Unmatched = append(planned.Unmatched, unmatched.Pattern)
	}
	if options := s.plan.Options; !options.UntilFailure || options.Rounds > 0 {
		planned.Rounds = max(options.Rounds, 1)
	}
	return append(events, planned)
}

func (s *Session) hooksFor(display Display) signals.Hooks {
	// The display may be stuck in a write to a pager that Ctrl-Z has just stopped,
	// and the shell waits for us to stop too. So its calls queue up behind each other.
	done := make(chan struct{})
	close(done)
	queue := func(call func()) {
		previous, next := done, make(chan struct{})
		done = next
		go func() {
			<-previous
			call()
			close(next)
		}()
	}
	return signals.Hooks{
		Stopping: func() { display.Notice("Stopping after the cleanups. Interrupt again to skip them.") },
		Hurry: func() {
			s.runner.SkipCleanups()
			display.Notice("Skipping the cleanups.")
		},
		Pause: func() {
			s.runner.Pause()
			queue(display.Suspend)
			select {
			case <-done:
			case <-time.After(time.Second):
			}
		},
		Resume: func() {
			s.runner.Resume()
			queue(display.Resume)
		},
	}
}
