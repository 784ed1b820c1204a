package runner

import (
	"slices"
	"sync"

	"github.com/atfrun/atfrun/killtree"
)

// slot returns the job slot with that number, and opens it on first use.
func (r *Runner) slot(number int) (*slot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.slots) <= number {
		r.slots = append(r.slots, nil)
	}
	if r.slots[number] == nil {
		dir, err := r.area.NewSlot(number)
		if err != nil {
			return nil, err
		}
		r.slots[number] = &slot{number: number, clock: &r.clock, dir: dir}
	}
	return r.slots[number], r.slots[number].openSupervisor(r.strategy)
}

// eachSupervisor calls do on every supervisor, in parallel. It drops the errors: a
// tree that could not be listed is reported by its case.
func (r *Runner) eachSupervisor(do func(*killtree.Supervisor) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all sync.WaitGroup
	for _, s := range r.slots {
		if s == nil || s.supervisor == nil {
			continue
		}
		all.Go(func() { _ = do(s.supervisor) })
		if jailSupervisor := s.jailSupervisor.Load(); jailSupervisor != nil {
			all.Go(func() { _ = do(jailSupervisor) })
		}
	}
	all.Wait()
}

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

// A fixture's tree outlives the job that started it, so it gets a "held" slot, which no job
// uses. The fixture then has all that a case has: a directory, and a supervisor that pauses
// the tree with the run and ends it if the runner dies.

// firstHeldSlot returns the lowest number of a slot that neither a job nor a listing uses.
func (r *Runner) firstHeldSlot() int { return max(r.options.Jobs, minListers) }

// takeHeldSlot returns the number of a slot that is the caller's until giveBackHeldSlot.
func (r *Runner) takeHeldSlot() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	free := slices.Index(r.isHeld, false)
	if free < 0 {
		free, r.isHeld = len(r.isHeld), append(r.isHeld, false)
	}
	r.isHeld[free] = true
	return r.firstHeldSlot() + free
}

func (r *Runner) giveBackHeldSlot(number int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isHeld[number-r.firstHeldSlot()] = false
}
