package driver

import (
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// fixtureCasesMissingFrom returns the cases that set up or clean up a fixture of the chosen
// ones, and that a filter or a shard has left out. So such a case may run in several shards.
func (d *Driver) fixtureCasesMissingFrom(chosen []model.Case) (missing []model.Case) {
	ofFixture := map[string][]*model.Program{}
	for _, p := range d.source.Suite.Programs {
		for _, name := range slices.Concat(p.Sharing.SetsUp, p.Sharing.CleansUp) {
			ofFixture[name] = append(ofFixture[name], p)
		}
	}
	if len(ofFixture) == 0 {
		return nil
	}
	isThere := make(map[string]bool, len(chosen))
	for _, c := range chosen {
		isThere[c.Program.ID] = true
	}
	addFor := func(c model.Case) {
		// A set-up case brings its clean-up case, so that it leaves nothing behind. The reverse
		// holds too, since a clean-up case that a shard got alone would find nothing to take down.
		for _, name := range slices.Concat(c.Program.Sharing.Needs, c.Program.Sharing.SetsUp, c.Program.Sharing.CleansUp) {
			for _, p := range ofFixture[name] {
				if !isThere[p.ID] {
					cases, _ := protocol.NewLister(p).Cases()
					isThere[p.ID], missing = true, append(missing, d.overrides.apply(cases)...)
				}
			}
			delete(ofFixture, name)
		}
	}
	for next := chosen; len(next) > 0; { // what is added may have fixtures too
		known := len(missing)
		for _, c := range next {
			addFor(c)
		}
		next = missing[known:]
	}
	return missing
}
