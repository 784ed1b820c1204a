//go:build unix

package scope

import (
	"slices"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Abandoned describes the scope of a supervisor that the caller started and that has died.
type Abandoned struct {
	Supervisor int
	Strategy   Strategy
	Tag        string
	Roots      []proclist.ID
	// Children are those that the supervisor keeps, if its exit is held up.
	Children []proclist.Process
	// Orphans is nil unless the caller has adopted the whole tree and can tell
	// it from its other orphans. It then lists the tree's.
	Orphans func() []proclist.Process
	// KillUnlisted is set with Orphans. It kills the orphans that no walk could
	// catch, and reports whether there were any.
	KillUnlisted func() bool
}

// KillAbandoned ends the tree, finding its processes by every means available,
// whatever the strategy was.
func KillAbandoned(a Abandoned) (walk.Outcome, error) {
	search := markSearch{marks: marks{prefix: a.Tag + "."}, callerOwnsSupervisor: true}
	if a.Strategy.Has(Marker) {
		search.limit, _ = limitMarkOf(a.Supervisor, a.Tag) // the supervisor had none either
	}
	// The pipes have died with the supervisor, but a lineage can begin anew.
	if kernel.CheckLineage() == nil {
		if lineage, stop, err := kernel.OpenLineage(); err == nil {
			defer stop()
			search.lineage = lineage
		}
	}
	known := func() ([]proclist.Process, error) {
		marked, err := search.find(newSystemView(a.Roots))
		return append(marked, a.Children...), err
	}
	if a.Orphans == nil {
		outcome, err := KillFrom(known)
		outcome.Warnings = append(outcome.Warnings, search.describeUnreadable()...)
		return outcome, err
	}
	seeds := func() ([]proclist.Process, error) {
		members, err := known()
		return append(members, a.Orphans()...), err
	}
	// One bulk kill misses the orphans that an unreaped reaper inside the tree still
	// keeps.
	var signalled []proclist.Process
	kernel.Poll(time.Now().Add(bulkKillTimeout), func() bool {
		more := bulkKillDescendants(a.Supervisor, seeds)
		signalled = append(signalled, more...)
		return len(more) == 0
	})
	return killFrom(seeds, signalled, a.KillUnlisted).result()
}

// bulkKillDescendants lists the tree below seeds and then calls
// [kernel.KillDescendants], on a system that has it. It does not wait.
func bulkKillDescendants(child int, seeds walk.Seeds) []proclist.Process {
	if !kernel.CanKillDescendants {
		return nil
	}
	// The walk that follows meets the same errors, and names whatever was not killed.
	members, _ := walk.List(kernel.NewForListing(), seeds, walk.Descendants)
	// A process that forks and exits without end usually outruns a listing. It must
	// not be killed without being named, so the kernel stops it for a second one.
	isLive := func(p proclist.Process) bool { return p.State < proclist.Exiting }
	if !slices.ContainsFunc(members, isLive) && kernel.StopDescendants(child) == nil {
		members, _ = walk.List(kernel.NewForListing(), seeds, walk.Descendants)
	}
	_ = kernel.KillDescendants(child)
	return members
}
