package runner

import (
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
)

// judgeSurvivors fails a good case under LeaksFail if its tree is not known to be gone.
func (o *Options) judgeSurvivors(result *model.Result) {
	switch {
	case o.Leaks != LeaksFail || !result.Verdict.Good():
	case result.Survivors.Count() > 0:
		result.Outcome = model.Outcome{Verdict: model.Failed, Reason: "Test case left running, and atfrun could not kill, " + countAndNames(result.Survivors)}
	case result.MayHaveSurvivors:
		result.Outcome = model.Outcome{Verdict: model.Failed, Reason: "Test case may have left processes running that atfrun could not kill"}
	}
}

func addSurvivors(result, from *model.Result) {
	result.Survivors = treewatch.Merge(result.Survivors, from.Survivors)
	result.MayHaveSurvivors = result.MayHaveSurvivors || from.MayHaveSurvivors
}

// keepListingSurvivors holds the survivors of a program's listing for takeListingSurvivors.
// A listing has no stored result, and a warning alone would leave the run a plain pass.
func (r *Runner) keepListingSurvivors(p *model.Program, listing *model.Result) {
	if !listing.HasSurvivors() {
		return
	}
	hideVariables(listing, p)
	r.listingsMu.Lock()
	defer r.listingsMu.Unlock()
	if r.listingSurvivors == nil {
		r.listingSurvivors = map[string]*model.Result{}
	}
	if earlier := r.listingSurvivors[p.ID]; earlier != nil {
		addSurvivors(earlier, listing)
	} else {
		r.listingSurvivors[p.ID] = listing
	}
}

// takeListingSurvivors adds the survivors of a program's listing to the first of its cases that ends.
func (r *Runner) takeListingSurvivors(c model.Case, result *model.Result) {
	r.listingsMu.Lock()
	listing := r.listingSurvivors[c.Program.ID]
	delete(r.listingSurvivors, c.Program.ID)
	r.listingsMu.Unlock()
	if listing != nil {
		addSurvivors(result, listing)
		result.Warnings = append(result.Warnings, "its survivors include those from listing its program")
		r.options.forCase(c).judgeSurvivors(result)
	}
}
