package scope

import (
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Members implements [Controller].
func (s *Scope) Members(selection Selection) ([]proclist.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members(selection)
}

func (s *Scope) members(selection Selection) (members []proclist.Process, err error) {
	seeds, reach := s.walkRange(selection)
	list := func() { members, err = walk.List(kernel.NewForListing(), seeds, reach) }
	// A listing can miss a process that keeps changing its pid, so list again while
	// the kernel says that a member is left.
	kernel.Poll(time.Now().Add(100*time.Millisecond), func() bool {
		// Reading the process table is not atomic. A process that forks and exits
		// meanwhile is missing from it, and so is its child.
		if list(); len(members) == 0 && err == nil && s.strategy.hasTrait(searchesTable) && !s.strategy.hasTrait(adoptsOrphans) {
			list()
		}
		return len(members) > 0 || err != nil || selection != WholeTree || !s.mayHaveMembers()
	})
	for _, m := range s.memberSources {
		m.noteMembers(members)
	}
	return members, err
}

func (s *Scope) mayHaveMembers() bool {
	return slices.ContainsFunc(s.memberSources, mechanism.mayHaveMembers)
}

// walkRange says where a walk over the selection begins and how far it goes.
func (s *Scope) walkRange(selection Selection) (walk.Seeds, walk.Reach) {
	if selection == WholeTree {
		return s.seeds, walk.Reach(s.strategy.hasTrait(needsParentLinks | adoptsOrphans))
	}
	root := s.root(int(selection))
	if root == nil {
		return func() ([]proclist.Process, error) { return nil, nil }, walk.SeedsOnly
	}
	// After a normal end, a process that left the group is detached even though
	// its parent is still in it.
	reach := walk.Reach(s.strategy != Group && (!root.Exited() || len(s.terminated) > 0))
	return func() ([]proclist.Process, error) {
		members, err := s.members(WholeTree)
		members = slices.DeleteFunc(members, func(p proclist.Process) bool {
			return !walk.Same(p.ID, root.ID) && p.Group != root.PID
		})
		return append(members, s.terminated...), err
	}, reach
}

func (s *Scope) seeds() ([]proclist.Process, error) {
	seeds, v := slices.Clone(s.terminated), s.systemView()
	var failure error
	for _, m := range s.memberSources {
		// Pass on what the other mechanisms found first, so that this one can follow
		// those processes even if they fork and exit before the next listing.
		m.noteMembers(seeds)
		more, err := m.seeds(v)
		seeds, failure = append(seeds, more...), errors.Join(failure, err)
	}
	return seeds, failure
}

func (s *Scope) systemView() systemView {
	var ids []proclist.ID
	for _, r := range s.roots {
		if !r.reaped {
			ids = append(ids, r.ID)
		}
	}
	return newSystemView(ids)
}

func (s *Scope) newWalk(selection Selection) *walk.Walk {
	seeds, reach := s.walkRange(selection)
	if s.strategy.hasTrait(adoptsOrphans) {
		return walk.New(reapingKernel{kernel.New(), func() { s.mayHaveMembers() }}, seeds, reach)
	}
	return walk.New(kernel.New(), seeds, reach)
}

// Terminate implements [Controller].
func (s *Scope) Terminate(selection Selection) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thaw()
	members, err := s.members(selection)
	for _, p := range members {
		if p.Start != 0 { // else a later owner of its pid would be taken for it
			s.terminated = append(s.terminated, p)
		}
	}
	s.askToEnd(selection, members)
	return err
}

// Freeze implements [Controller].
func (s *Scope) Freeze() ([]proclist.Process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.frozen == nil {
		s.frozen = s.newWalk(WholeTree)
	}
	err := s.frozen.Freeze()
	return s.frozen.Processes(), err
}

// Thaw implements [Controller].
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
	for _, do := range s.afterThaw {
		do()
	}
	s.afterThaw = nil
}
