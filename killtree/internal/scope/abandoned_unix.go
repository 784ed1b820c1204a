//go:build unix

package scope

import (
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Abandoned is the scope of a supervisor that has died. The caller started it.
type Abandoned struct {
	Supervisor int
	Strategy   Strategy
	Tag        string
	Roots      []proclist.ID
	// Orphans is nil unless the caller has adopted the whole tree and can tell
	// it from its other orphans. It then lists the tree's.
	Orphans func() []proclist.Process
}

// KillAbandoned ends the tree by all the evidence there is, whatever the strategy was.
func KillAbandoned(a Abandoned) (walk.Outcome, error) {
	search := markSearch{marks: marks{prefix: a.Tag + "."}, fromAbove: true}
	if a.Strategy.Has(Marker) {
		search.limit, _ = limitMarkOf(a.Supervisor, a.Tag) // the supervisor had none either
	}
	if a.Orphans == nil {
		outcome, err := KillFrom(func() ([]proclist.Process, error) { return search.find(newView(a.Roots)) })
		outcome.Warnings = search.describeUnread()
		return outcome, err
	}
	seeds := func() ([]proclist.Process, error) {
		marked, err := search.find(newView(a.Roots))
		return append(marked, a.Orphans()...), err
	}
	// One strike does not reach what an unreaped reaper in the tree still keeps.
	var struck []proclist.Process
	kernel.Poll(time.Now().Add(strikeBound), func() bool {
		more := strikeDescendants(a.Supervisor, seeds)
		struck = append(struck, more...)
		return len(more) == 0
	})
	return KillFrom(seeds, struck...)
}

// strikeDescendants describes the tree below seeds and calls
// [kernel.KillDescendants], on a system that has it. It does not wait.
func strikeDescendants(child int, seeds walk.Seeds) []proclist.Process {
	if !kernel.CanKillDescendants {
		return nil
	}
	// The walk that follows meets the same errors, and names whatever was not killed.
	members, _ := walk.Survey(kernel.New(), seeds, walk.Descendants)
	_ = kernel.KillDescendants(child)
	return members
}
