package runner

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
)

// A damageLog records the damage that has been found. A case, or a cleaner of temporary
// files, may remove or change the directories that all cases rely on.
type damageLog struct {
	// mu keeps repairs from overlapping, and guards what follows.
	mu     sync.Mutex
	count  int
	latest scratch.Damage
	// alone says that one case or listing is running with nothing beside it.
	alone bool
}

// A cleaner may still be at work when its damage is found. Before a case is run alone,
// the directories must stay undamaged for quietTime. The runner waits for that
// maxQuietWaits times at most.
const (
	quietTime     = 50 * time.Millisecond
	maxQuietWaits = 40
)

// maxRemovalWaits bounds awaitRemoval, which also delays a failing case that removed its own files.
const maxRemovalWaits = 20

// found returns how often damage has been found in this run, and the latest.
func (log *damageLog) found() (count int, latest scratch.Damage) {
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.count, log.latest
}

func (log *damageLog) setAlone(alone bool) {
	log.mu.Lock()
	defer log.mu.Unlock()
	log.alone = alone
}

// repair restores the directories and tools that the slot's cases need, and also a case's own
// files if files is not nil. It records any damage that it finds.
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
	}
	return err
}

// repairFiles repairs what the execution needs in order to go on, or to be cleared up.
func (e *execution) repairFiles() {
	_ = e.runner.repair(e.slot.number, e.files) // if the error lasts, the next try meets it
}

// awaitRemoval waits if some files of a listing or a bad case are missing. Either the program
// removed them itself, or something else has begun to remove the run's directories. If it is
// the latter, more will soon be missing, and that is recorded as damage.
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

// awaitQuiet waits until a cleaner seems to have finished, so that what runs next is not
// blamed for its work.
func (r *Runner) awaitQuiet(ctx context.Context, slot int) {
	_ = r.repair(slot, nil) // if the error lasts, what runs next meets it
	for waits := 0; waits < maxQuietWaits && ctx.Err() == nil; waits++ {
		before, _ := r.damage.found()
		time.Sleep(quietTime)
		_ = r.repair(slot, nil)
		if after, _ := r.damage.found(); after == before {
			return
		}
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
