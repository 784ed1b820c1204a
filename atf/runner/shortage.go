package runner

import (
	"context"
	"fmt"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/resource"
)

// Cases share processes, memory and a disk. When one of those runs out, any case of that
// time may get a verdict that is another's fault, so each that did not pass runs again alone.

// holdings returns the function that measures what the slot's present case holds.
func holdings(s *slot, workDir string) func(resource.Kind) int64 {
	supervisor, outputSize := s.supervisor, s.outputSize()
	return func(kind resource.Kind) int64 {
		// What cannot be read is not counted.
		switch kind {
		case resource.Processes:
			processes, _ := supervisor.Processes()
			return resource.Count(processes...)
		case resource.Memory:
			usage, _ := supervisor.Usage()
			return int64(usage.PeakMemory)
		case resource.Files:
			_, files := resource.DiskUsage(workDir)
			return files
		default:
			bytes, _ := resource.DiskUsage(workDir)
			return bytes + outputSize()
		}
	}
}

// recordShortages ends the claim, and tells in the result what ran out. If the verdict may be
// another case's fault, it sets Retried, which asks the schedule for an attempt alone.
//
// err is the attempt's error. For want of a resource it becomes the result, unless the slot
// had the machine to itself: then nothing can run, and the error is returned.
func (r *Runner) recordShortages(claim *resource.Claim, result *model.Result, err error) error {
	if claim.Refused(err) && r.hasSupervisorsBut(result.Slot) {
		claim.Check(false)
		result.Outcome, result.Retried, err = broken("Test case could not be started: "+err.Error()), true, nil
	}
	// A skip or an expected failure is in doubt too: the wrong thing may have failed.
	inDoubt, isOwnDoing := result.Verdict != model.Passed, false
	for _, shortage := range claim.End() {
		if inDoubt || shortage.IsSuspect() {
			result.Warnings = append(result.Warnings, shortage.String())
		}
		result.Retried = result.Retried || inDoubt && (shortage.WasCrowded() || r.hasSupervisorsBut(result.Slot))
		isOwnDoing = isOwnDoing || shortage.IsOwnDoing()
	}
	// A second chance could hide a case that runs away only now and then.
	result.Retried = result.Retried && !isOwnDoing
	return err
}

// listWithRoom is listUndamaged, done again alone if a resource ran out meanwhile. That goes for a
// listing that looks right too, since a full disk may have cut it short.
func (r *Runner) listWithRoom(ctx context.Context, turns *turns, slot int, p *model.Program) (cases []model.Case, warnings []string, err error) {
	for _, alone := range []bool{false, true} {
		endTurn := turns.take(alone)
		if alone {
			r.closeSupervisorsBut(slot)
		}
		claim := r.monitor.Begin(listingOf{p})
		var more []string
		cases, more, err = r.listUndamaged(ctx, claim, slot, p)
		claim.Refused(err)
		shortages := claim.End()
		endTurn()
		warnings = append(warnings, more...)
		for _, shortage := range shortages {
			warnings = append(warnings, fmt.Sprintf("%v: %v", listingOf{p}, shortage))
		}
		if len(shortages) == 0 || ctx.Err() != nil || !r.hasSupervisorsBut(slot) {
			break
		}
	}
	return cases, warnings, err
}

type listingOf struct{ program *model.Program }

func (l listingOf) String() string { return "listing " + l.program.ID }

func (r *Runner) hasSupervisorsBut(number int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range r.slots {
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
	for i, s := range r.slots {
		if i != number && s != nil && s.supervisor != nil {
			_ = s.supervisor.Close() // its last case has reported any survivor
			s.supervisor = nil
		}
	}
}
