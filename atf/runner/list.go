package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// minListers is how many programs may be listed at once, however few the jobs.
const minListers = 4

// List returns the programs' cases, in the order that they are to run. Programs
// are listed in parallel, each in isolation like a case. One that cannot be
// listed gets a single broken case that says why.
func (r *Runner) List(ctx context.Context, programs []*model.Program) (cases []model.Case, warnings []string, err error) {
	defer context.AfterFunc(ctx, r.Resume)()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	found, warningsOf := make([][]model.Case, len(programs)), make([][]string, len(programs))
	var taken atomic.Int64
	var listers sync.WaitGroup
	for slot := range min(len(programs), max(r.options.Jobs, min(runtime.NumCPU(), minListers))) {
		listers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(programs)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				var err error
				if found[i], warningsOf[i], err = r.list(ctx, slot, programs[i]); err != nil {
					abort(fmt.Errorf("listing %s: %w", programs[i].ID, err))
				}
			}
		})
	}
	listers.Wait()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	return slices.Concat(found...), slices.Concat(warningsOf...), nil
}

func (r *Runner) list(ctx context.Context, slot int, p *model.Program) (cases []model.Case, warnings []string, err error) {
	invocation, mustRun := protocol.ListInvocation(p)
	if !mustRun {
		cases, warnings = protocol.Cases(p, protocol.Ending{}, nil, model.Output{})
		return cases, warnings, nil
	}
	// A listing is run as a case is, and its result says what it left behind.
	var result model.Result
	e, err := r.newExecution(slot, p, nil, &result)
	if err != nil {
		return nil, nil, err
	}
	e.outputLimit = protocol.MaxListingSize
	listing, err := e.run(ctx, model.Body, invocation, r.options.listingLimit())
	e.endTree(listing)
	if cause, ok := errors.AsType[startError](err); ok {
		cases, err = []model.Case{protocol.Unlistable(p, cause.error)}, nil
	} else if listing.lost != nil {
		cases = []model.Case{protocol.Unlistable(p, listing.lost)}
	} else if listing.excess != "" {
		cases = []model.Case{protocol.Unlistable(p, errors.New("it "+listing.excess))}
	} else if err == nil {
		cases, warnings = protocol.Cases(p, listing.Ending, e.slot.stdout.Reader(), e.slot.stderr.Output())
	}
	e.releaseFiles(false)
	if result.Leaks.Count() > 0 {
		result.Warnings = append(result.Warnings, "it left behind "+summariseProcesses(result.Leaks))
	}
	if result.Survivors.Count() > 0 {
		result.Warnings = append(result.Warnings, "could not end "+summariseProcesses(result.Survivors))
	}
	for _, warning := range result.Warnings {
		warnings = append(warnings, fmt.Sprintf("listing %s: %s", p.ID, warning))
	}
	return cases, warnings, err
}
