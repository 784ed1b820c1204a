package driver

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/internal/buildinfo"
	"github.com/atfrun/atfrun/internal/caseorder"
	"github.com/atfrun/atfrun/internal/setting"
)

// Run lists the programs and runs the chosen cases. It calls emit with each event,
// one at a time, from [model.RunStarted] to [model.RunFinished], which comes
// whatever happens. An error from emit aborts the run.
//
// When ctx ends, nothing more is started, the running bodies are killed and their
// cleanups are run; the last event then gives the context's cause as its reason.
// Neither that nor a bad verdict is an error. Every tree is gone when Run returns,
// within the limit that [Options.AdoptOrphans] describes.
func (d *Driver) Run(ctx context.Context, emit func(model.Event) error) error {
	if limit := setting.Or(d.source.Settings.Deadline, 0); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, deadlinePassed(limit))
		defer cancel()
	}
	ending, err := d.run(ctx, emit)
	cause := context.Cause(ctx)
	if cause != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, cause)) {
		ending, err = model.Interrupted, nil
		if errors.Is(cause, context.DeadlineExceeded) {
			ending = model.OutOfTime
		}
	}
	finished := &model.RunFinished{Time: time.Now(), Ending: ending}
	switch {
	case err != nil:
		finished.Ending, finished.Reason = model.Aborted, err.Error()
	case ending == model.Interrupted || ending == model.OutOfTime:
		finished.Reason = cause.Error()
	}
	return cmp.Or(err, emit(finished))
}

// deadlinePassed is the cause of a context that [Settings.Deadline] has ended.
type deadlinePassed time.Duration

func (d deadlinePassed) Error() string { return "after " + time.Duration(d).String() }
func (deadlinePassed) Unwrap() error   { return context.DeadlineExceeded }

func (d *Driver) run(ctx context.Context, emit func(model.Event) error) (model.Ending, error) {
	if err := emit(d.started()); err != nil {
		return model.Aborted, err
	}
	listing, err := d.List(ctx)
	if err != nil {
		return model.Aborted, err
	}
	if weakness := d.runner.Strategy().Weakness(); weakness != "" {
		listing.Warnings = append(listing.Warnings, model.Warning{Text: weakness})
	}
	for _, warning := range slices.Concat(listing.Warnings, listing.Unmatched) {
		if err := emit(&warning); err != nil {
			return model.Aborted, err
		}
	}
	if err := emit(d.planned(listing)); err != nil {
		return model.Aborted, err
	}
	if d.source.Settings.Seed == nil {
		listing.Cases = caseorder.LongestFirst(listing.Cases, d.options.Estimates, d.jobs)
	}
	return d.runner.Run(ctx, listing.Cases, emit)
}

func (d *Driver) started() *model.RunStarted {
	started := &model.RunStarted{
		Time: time.Now(), Runner: cmp.Or(d.options.Version, buildinfo.Version()), Root: d.source.Suite.Root, Host: protocol.ThisHost(),
		Strategy: d.runner.Strategy().String(), Jobs: d.jobs,
		Rerun: d.source.rerunCommand(d.options.Command, true), Seed: d.source.Settings.Seed,
	}
	if setting.Or(d.source.Settings.RecordEnvironment, false) {
		started.Environment = os.Environ()
	}
	return started
}

func (d *Driver) planned(listing Listing) *model.RunPlanned {
	planned := &model.RunPlanned{Cases: make([]model.CaseID, len(listing.Cases)), Shard: listing.Shard}
	for i, c := range listing.Cases {
		planned.Cases[i] = c.ID()
	}
	for _, unmatched := range listing.Unmatched {
		planned.Unmatched = append(planned.Unmatched, *unmatched.Filter)
	}
	if d.source.Settings.Repeat != nil || !setting.Or(d.source.Settings.UntilFailure, false) {
		planned.Rounds = setting.Or(d.source.Settings.Repeat, 1)
	}
	return planned
}
