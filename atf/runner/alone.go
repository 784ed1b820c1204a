package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/internal/resource"
)

// Cases share processes, memory, a disk and the run's directories. When one of those runs
// out or is damaged, any case or listing that was running may have been affected by another.
// So each runs once more, alone: the culprit fails again, and the others get their true results.

// listWithRetry lists a program, and does so again alone after a shortage or damage. It repeats
// even a listing that looks right, since a full disk may have cut it short. If the disk is full
// even then, the program is broken: otherwise its last cases would be left out of a green run.
func (r *Runner) listWithRetry(ctx context.Context, turns *turns, slot int, p *model.Program) ([]model.Case, []string, error) {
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

// beginAlone prepares for the slot to run alone. All other slots must be idle.
func (r *Runner) beginAlone(ctx context.Context, slot int) (end func()) {
	r.closeSupervisorsBut(slot)
	r.damage.setAlone(true)
	r.awaitQuiet(ctx, slot)
	return func() { r.damage.setAlone(false) }
}
