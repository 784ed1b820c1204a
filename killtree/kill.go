package killtree

import (
	"fmt"
	"os"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Kill ends a process that something else started, with its descendants, by
// [Walk]. Orphans have lost their link to it and escape.
//
// It refuses pid 1, the caller and the caller's ancestors. If the process is
// gone or its pid is another's, the error is [proclist.ErrGone].
func Kill(id proclist.ID) (Report, error) {
	seeds, err := seedsToKill(id)
	if err != nil {
		return Report{}, err
	}
	return timeKill(func() (walk.Outcome, error) { return scope.KillFrom(seeds) })
}

// Preview returns what [Kill] would end, parents first, and refuses what it would.
func Preview(id proclist.ID) ([]proclist.Process, error) {
	seeds, err := seedsToKill(id)
	if err != nil {
		return nil, err
	}
	return walk.List(kernel.NewForListing(), seeds, walk.Descendants)
}

func seedsToKill(id proclist.ID) (walk.Seeds, error) {
	if id.PID <= 1 {
		return nil, fmt.Errorf("refusing to kill pid %d: that would end the whole system", id.PID)
	}
	root, err := proclist.Find(id.PID)
	if err == nil && id.Start != 0 && root.Start != id.Start {
		err = proclist.ErrGone
	}
	if err != nil {
		return nil, fmt.Errorf("pid %d: %w", id.PID, err)
	}
	if err := refuseAncestor(root); err != nil {
		return nil, err
	}
	return func() ([]proclist.Process, error) { return []proclist.Process{root}, nil }, nil
}

func refuseAncestor(root proclist.Process) error {
	seen := map[int]bool{}
	// The chain ends at a parent that is gone, hidden, or too young to be one.
	p, err := proclist.Find(os.Getpid())
	for ; err == nil && !seen[p.PID]; p, err = parentOf(p) {
		if seen[p.PID] = true; walk.Same(p.ID, root.ID) {
			return fmt.Errorf("refusing to kill pid %d: its tree includes this process", root.PID)
		}
	}
	if len(seen) == 0 {
		return err
	}
	return nil
}

func parentOf(child proclist.Process) (proclist.Process, error) {
	parent, err := proclist.Find(child.Parent)
	if err == nil && child.Start != 0 && parent.Start > child.Start {
		err = proclist.ErrGone
	}
	return parent, err
}
