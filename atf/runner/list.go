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
	"github.com/atfrun/atfrun/internal/resource"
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
	var turns turns
	slots, _ := r.monitor.Fit(min(len(programs), max(r.options.Jobs, min(runtime.NumCPU(), minListers))))
	for slot := range slots {
		listers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(programs)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				var err error
				if found[i], warningsOf[i], err = r.listWithRetry(ctx, &turns, slot, programs[i]); err != nil {
					abort(fmt.Errorf("%v: %w", listingOf{programs[i]}, err))
				} else if r.options.Listed != nil {
					if found[i], err = r.options.Listed(found[i]); err != nil {
						abort(err)
					}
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

func (r *Runner) list(ctx context.Context, claim *resource.Claim, slot int, p *model.Program) (cases []model.Case, warnings []string, err error) {
	lister := protocol.NewLister(p)
	var unlistable error
	for !lister.Done() && unlistable == nil && ctx.Err() == nil {
		// A listing is run as a case is, and its result says what it left behind.
		result := model.Result{Attempt: model.Attempt{Slot: slot}}
		if unlistable, err = r.runLister(ctx, claim, slot, p, lister, &result); err != nil {
			return nil, nil, err
		}
		for _, warning := range result.Warnings {
			if warning = fmt.Sprintf("%v: %s", listingOf{p}, warning); !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	if unlistable != nil {
		return []model.Case{protocol.Unlistable(p, unlistable)}, warnings, nil
	}
	cases, aboutCases := lister.Cases()
	return cases, append(aboutCases, warnings...), nil
}

// runLister runs the program once for the lister. unlistable says why the program cannot be
// listed, and err that the runner itself has failed.
func (r *Runner) runLister(
	ctx context.Context, claim *resource.Claim, slot int, p *model.Program, lister *protocol.Lister, result *model.Result,
) (unlistable, err error) {
	e, err := r.newExecution(&r.options, claim, slot, p, nil, result)
	if err != nil {
		return nil, err
	}
	e.outputLimit = protocol.MaxListingSize
	listing, err := e.run(ctx, model.Body, lister.Invocation(e.files.ResultFile()), r.options.listingLimit())
	claim.Check(listing.exited() && listing.Exit == model.Exit{})
	e.endTree(listing)
	switch cause, failedToStart := errors.AsType[startError](err); {
	case failedToStart:
		unlistable, err = cause.error, nil
	case listing.lost != nil:
		unlistable = listing.lost
	case listing.excess != "":
		unlistable = errors.New("it " + listing.excess)
	case err == nil:
		e.readListing(ctx, lister, listing)
	}
	e.awaitRemoval(ctx)
	e.releaseFiles(false)
	r.keepListingSurvivors(p, result)
	if result.Leaks.Count() > 0 {
		result.Warnings = append(result.Warnings, "it left behind "+countAndNames(result.Leaks))
	}
	if result.Survivors.Count() > 0 {
		result.Warnings = append(result.Warnings, "could not end "+countAndNames(result.Survivors))
	}
	return unlistable, err
}

// largeListing is the size from which listings are parsed one at a time. A parsed listing takes
// up to twenty times its size in memory, and Options.Listed may end the run before the next.
const largeListing = 1 << 20

// readListing reads nothing if ctx ends while it waits for its turn.
func (e *execution) readListing(ctx context.Context, lister *protocol.Lister, listing step) {
	if e.slot.stdout.Size() >= largeListing {
		e.runner.parsing.Lock()
		defer e.runner.parsing.Unlock()
		if ctx.Err() != nil {
			return
		}
	}
	evidence := e.evidence(listing.Ending, protocol.MaxListingSize)
	if e.program.Package != nil && evidence.Stderr.Size() == 0 && listing.Exit.Code != 0 {
		evidence.Stderr = e.slot.stdout.Output() // go test mixes the two, so a TestMain complains on either
	}
	lister.Read(evidence)
}

// listingOf names the listing of a program, in warnings and to the monitor of resources.
type listingOf struct{ program *model.Program }

func (l listingOf) String() string { return "listing " + l.program.ID }
