package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
	"github.com/atfrun/atfrun/internal/resource"
)

// A case, or a cleaner of temporary files, may remove or change the directories that all
// cases rely on. No result from that time can be trusted, and nothing says who did it. So
// the runner repairs them, and runs each case of that time again, alone. The one that
// does the damage again is the culprit; the others get their right results.

// A damageLog records the damage that has been found.
type damageLog struct {
	// turn is held for reading by each case or listing, and for writing by one that runs alone.
	turn sync.RWMutex

	// mu keeps repairs from overlapping, and guards what follows.
	mu     sync.Mutex
	count  int
	latest scratch.Damage
	// alone says that turn is held for writing.
	alone bool
}

// A cleaner may still be at work when its damage is found. Before a case is run alone,
// the directories must stay whole for quietTime, or fail to that many times.
const (
	quietTime     = 50 * time.Millisecond
	maxQuietWaits = 40
)

// maxRemovalWaits times quietTime is what a case that removes its own files and fails has to wait.
const maxRemovalWaits = 20

// found returns how often damage has been found in this run, and the latest.
func (log *damageLog) found() (count int, latest scratch.Damage) {
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.count, log.latest
}

// repair repairs what the slot's cases need, and files if it is not nil.
func (r *Runner) repair(slot int, files *scratch.Case) error {
	log := &r.damage
	log.mu.Lock()
	defer log.mu.Unlock()
	damage, err := r.area.Repair(slot, log.alone)
	if err == nil {
		ofTools, toolsErr := r.commands.launcher.Repair()
		damage, err = cmp.Or(damage, scratch.Damage(ofTools)), toolsErr
	}
	if err == nil && files != nil {
		var ofCase scratch.Damage
		ofCase, err = files.Repair()
		damage = cmp.Or(damage, ofCase)
	}
	if damage != "" {
		log.count, log.latest = log.count+1, damage
		r.commands.forgetLaunches() // a failure to set up the tools may be among them
	}
	return err
}

// repairFiles repairs what the execution needs in order to go on, or to be cleared up.
func (e *execution) repairFiles() {
	_ = e.runner.repair(e.result.Slot, e.files) // if the error lasts, the next try meets it
}

// awaitRemoval is for a listing or a bad case. A removal that has taken only its
// result so far cannot be told from its own doing, so it gets time to go further.
func (e *execution) awaitRemoval(ctx context.Context) {
	before, _ := e.runner.damage.found()
	for waits := 0; waits < maxRemovalWaits && ctx.Err() == nil && e.files.IsPartlyRemoved(); waits++ {
		e.repairFiles()
		if after, _ := e.runner.damage.found(); after != before {
			return
		}
		time.Sleep(quietTime)
	}
}

// watchForDamage calls run, and returns the damage that was found meanwhile. If there
// is any, the error may be only its consequence. An execution looks for damage as it
// releases its files, so a case that goes well pays for one look.
func (r *Runner) watchForDamage(slot int, run func() error) (scratch.Damage, error) {
	before, _ := r.damage.found()
	err := run()
	if err != nil {
		err = cmp.Or(r.repair(slot, nil), err)
	}
	if after, latest := r.damage.found(); after != before {
		return latest, err
	}
	return "", err
}

// runAmongOthers is watchForDamage for the first try.
func (r *Runner) runAmongOthers(slot int, run func() error) (scratch.Damage, error) {
	r.damage.turn.RLock()
	defer r.damage.turn.RUnlock()
	return r.watchForDamage(slot, run)
}

// runAlone is watchForDamage with nothing else running.
func (r *Runner) runAlone(ctx context.Context, slot int, run func() error) (scratch.Damage, error) {
	log := &r.damage
	log.turn.Lock()
	defer log.turn.Unlock()
	log.alone = true
	defer func() { log.alone = false }()
	err := r.repair(slot, nil)
	for waits := 0; waits < maxQuietWaits && ctx.Err() == nil; waits++ {
		before, _ := log.found()
		time.Sleep(quietTime)
		err = r.repair(slot, nil)
		if after, _ := log.found(); after == before {
			break
		}
	}
	if err != nil || ctx.Err() != nil {
		return "", cmp.Or(err, errStopped)
	}
	return r.watchForDamage(slot, run)
}

var errStopped = errors.New("the run was stopped")

// attemptUndamaged is attempt, run a second time if the run's directories were damaged during the first.
func (r *Runner) attemptUndamaged(ctx context.Context, c model.Case, id model.Attempt, notify func(model.Event)) (*model.Result, error) {
	var result *model.Result
	run := func() (err error) {
		result, err = r.attempt(ctx, c, id, notify)
		return err
	}
	damage, firstErr := r.runAmongOthers(id.Slot, run)
	if damage == "" {
		return result, firstErr
	}
	first := cmp.Or(result, r.newResult(c, id))
	again, err := r.runAlone(ctx, id.Slot, run)
	switch {
	case errors.Is(err, errStopped):
		first.Outcome, first.Interrupted = interruptedOutcome(), true
		first.Warnings = append(first.Warnings, fmt.Sprintf("%s while it ran", damage))
		return first, nil
	case again != "":
		result = cmp.Or(result, r.newResult(c, id))
		result.Outcome = broken(fmt.Sprintf("Test case damaged the run's temporary directory: %s while it ran alone", again))
	case err != nil:
		return nil, err
	default:
		warning := fmt.Sprintf("%s while it ran, so it was run again", damage)
		if firstErr == nil && first.Verdict != result.Verdict {
			warning += fmt.Sprintf("; at first it was %v", first.Verdict)
			if first.Reason != "" {
				warning += ": " + first.Reason
			}
		}
		result.Warnings = append(result.Warnings, warning)
	}
	r.carryOver(first, result)
	return result, nil
}

// carryOver adds to result what the user must still be told of a try that it replaces.
func (r *Runner) carryOver(first, result *model.Result) {
	if first.KeptDir != "" {
		if err := scratch.RemoveKept(first.KeptDir); err != nil {
			result.Warnings = append(result.Warnings, "cannot remove the work directory of its first run: "+err.Error())
		}
	}
	// With its pid files gone, a cleanup cannot stop its daemons. So these change no verdict.
	if first.Leaks.Count() > 0 {
		result.Warnings = append(result.Warnings, "its first run left behind "+summariseProcesses(first.Leaks))
	}
	addSurvivors(result, first)
	r.options.judgeSurvivors(result)
}

// listUndamaged is to list what attemptUndamaged is to attempt.
func (r *Runner) listUndamaged(ctx context.Context, claim *resource.Claim, slot int, p *model.Program) (cases []model.Case, warnings []string, err error) {
	run := func() (err error) {
		cases, warnings, err = r.list(ctx, claim, slot, p)
		return err
	}
	damage, err := r.runAmongOthers(slot, run)
	if damage == "" {
		return cases, warnings, err
	}
	again, err := r.runAlone(ctx, slot, run)
	if again != "" {
		failed := protocol.Unlistable(p, errors.New(string(again)))
		failed.ListFailure.Reason = fmt.Sprintf("Test program damaged the run's temporary directory: %s while it was listed alone", again)
		return []model.Case{failed}, warnings, nil
	}
	return cases, append(warnings, fmt.Sprintf("listing %s: %s meanwhile, so it was listed again", p.ID, damage)), err
}
