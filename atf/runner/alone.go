package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/internal/resource"
)

// Cases share processes, memory, a disk and the run's directories. When one of those runs
// out or is damaged, a result of that time may be another case's doing. So the case or
// listing runs once more, alone: the culprit does it again, and the others get their right results.

// attempt runs a case once. It sets Retried if the result is in doubt. alone says that
// nothing else runs.
func (r *Runner) attempt(ctx context.Context, c model.Case, id model.Attempt, alone bool, notify func(model.Event)) (*model.Result, error) {
	result := r.newResult(c, id)
	defer r.takeListingSurvivors(c.Program, result)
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

// listUndisturbed is list, done again alone after a shortage or damage. That goes for a
// listing that looks right too, since a full disk may have cut it short. If the disk is full
// even then, the program is broken: otherwise its last cases would be left out of a green run.
func (r *Runner) listUndisturbed(ctx context.Context, turns *turns, slot int, p *model.Program) ([]model.Case, []string, error) {
	var cases []model.Case
	var warnings []string
	_, printsListing := protocol.ListInvocation(p)
	try := func(alone bool) (inDoubt bool, err error) {
		defer turns.take(alone)()
		if alone {
			defer r.beginAlone(ctx, slot)()
		}
		claim := r.monitor.Begin(listingOf{p})
		damage, err := r.watchForDamage(slot, func() (err error) {
			var more []string
			cases, more, err = r.list(ctx, claim, slot, p)
			warnings = append(warnings, more...)
			return err
		})
		claim.Refused(err)
		for _, shortage := range claim.End() {
			warnings, inDoubt = append(warnings, fmt.Sprintf("%v: %v", listingOf{p}, shortage)), r.hasSupervisorsBut(slot)
			if shortage.Kind() == resource.Space && printsListing && err == nil {
				cases = untrustedListing(p, "Test case list may be cut short, since the disk of its work directory was full")
			}
		}
		switch {
		case damage != "" && alone:
			cases, err = untrustedListing(p, fmt.Sprintf("Test program damaged the run's temporary directory: %s while it was listed alone", damage)), nil
		case damage != "":
			warnings, inDoubt = append(warnings, fmt.Sprintf("%v: %s meanwhile", listingOf{p}, damage)), true
		}
		return inDoubt, err
	}
	inDoubt, err := try(false)
	if inDoubt && ctx.Err() == nil {
		_, err = try(true)
	}
	return cases, warnings, err
}

// untrustedListing returns the one case of a program whose listing cannot be trusted.
func untrustedListing(p *model.Program, reason string) []model.Case {
	c := protocol.Unlistable(p, errors.New(reason))
	c.ListFailure.Reason = reason // it did start, which the usual wording denies
	return []model.Case{c}
}

// beginAlone readies the machine for the slot, while all the others are idle.
func (r *Runner) beginAlone(ctx context.Context, slot int) (end func()) {
	r.closeSupervisorsBut(slot)
	r.damage.setAlone(true)
	r.awaitQuiet(ctx, slot)
	return func() { r.damage.setAlone(false) }
}

type listingOf struct{ program *model.Program }

func (l listingOf) String() string { return "listing " + l.program.ID }

// jobSlots leaves out the slots of fixtures. The caller must hold the lock.
func (r *Runner) jobSlots() []*slot { return r.slots[:min(len(r.slots), r.firstHeldSlot())] }

func (r *Runner) hasSupervisorsBut(number int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range r.jobSlots() {
		if i != number && s != nil && s.supervisor != nil {
			return true
		}
	}
	return false
}

// closeSupervisorsBut frees the processes and memory that the other slots hold, all of which
// must be idle. Each gets a new supervisor when it is next used.
func (r *Runner) closeSupervisorsBut(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range r.jobSlots() {
		if i != number && s != nil && s.supervisor != nil {
			_ = s.supervisor.Close() // its last case has reported any survivor
			s.supervisor = nil
		}
	}
}
