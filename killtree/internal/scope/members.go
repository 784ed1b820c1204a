package scope

import (
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Members implements [Keeper].
func (s *Scope) Members(extent Extent) ([]proclist.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members(extent)
}

func (s *Scope) members(extent Extent) (members []proclist.Process, err error) {
	seeds, reach := s.bounds(extent)
	survey := func() { members, err = walk.Survey(kernel.New(), seeds, reach) }
	// A listing can miss a process that keeps changing its pid. Where the
	// kernel knows better, look again.
	kernel.Poll(time.Now().Add(100*time.Millisecond), func() bool {
		// A table is not read in an instant. A process that forks and exits
		// meanwhile is missing from it, and so is its child.
		if survey(); len(members) == 0 && err == nil && s.strategy.hasTrait(searchesTable) && !s.strategy.hasTrait(adopts) {
			survey()
		}
		return len(members) > 0 || err != nil || extent != Whole || !s.mayHold()
	})
	for _, m := range s.consulted {
		m.learn(members)
	}
	return members, err
}

func (s *Scope) mayHold() bool { return slices.ContainsFunc(s.consulted, mechanism.mayHold) }

// bounds says where a walk over the extent begins and how far it goes.
func (s *Scope) bounds(extent Extent) (walk.Seeds, walk.Reach) {
	if extent == Whole {
		return s.seeds, walk.Reach(s.strategy.hasTrait(needsParentLinks | adopts))
	}
	root := s.root(int(extent))
	if root == nil {
		return func() ([]proclist.Process, error) { return nil, nil }, walk.SeedsOnly
	}
	// After a normal end, a process that left the group is detached even though
	// its parent is still in it.
	reach := walk.Reach(s.strategy != Group && (!root.Exited() || len(s.asked) > 0))
	return func() ([]proclist.Process, error) {
		members, err := s.members(Whole)
		members = slices.DeleteFunc(members, func(p proclist.Process) bool {
			return !walk.Same(p.ID, root.ID) && p.Group != root.PID
		})
		return append(members, s.asked...), err
	}, reach
}

func (s *Scope) seeds() ([]proclist.Process, error) {
	seeds, v := slices.Clone(s.asked), s.view()
	var failure error
	for _, m := range s.consulted {
		// What the others found is learnt first, so that it need not hold still to be listed.
		m.learn(seeds)
		more, err := m.seeds(v)
		seeds, failure = append(seeds, more...), errors.Join(failure, err)
	}
	return seeds, failure
}

func (s *Scope) view() view {
	var ids []proclist.ID
	for _, r := range s.roots {
		if !r.reaped {
			ids = append(ids, r.ID)
		}
	}
	return newView(ids)
}

func (s *Scope) newWalk(extent Extent) *walk.Walk {
	seeds, reach := s.bounds(extent)
	if s.strategy.hasTrait(adopts) {
		return walk.New(reapingKernel{kernel.New(), func() { s.mayHold() }}, seeds, reach)
	}
	return walk.New(kernel.New(), seeds, reach)
}

// Terminate implements [Keeper].
func (s *Scope) Terminate(extent Extent) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thaw()
	members, err := s.members(extent)
	// Parents first, so that one that restarts its children hears before they die.
	for _, p := range members {
		if p.Start != 0 { // else a later owner of its pid would pass for it
			s.asked = append(s.asked, p)
		}
		_ = kernel.Terminate(p.ID) // whatever stays is for Kill to end or to name
	}
	return err
}

// Freeze implements [Keeper].
func (s *Scope) Freeze() ([]proclist.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frozen == nil {
		s.frozen = s.newWalk(Whole)
	}
	err := s.frozen.Freeze()
	return s.frozen.Processes(), err
}

// Thaw implements [Keeper].
func (s *Scope) Thaw() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thaw()
	return nil
}

func (s *Scope) thaw() {
	if s.frozen != nil {
		s.frozen.Thaw()
		s.frozen = nil
	}
}
