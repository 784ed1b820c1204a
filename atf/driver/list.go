package driver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
)

// A Listing is the cases that a run would take.
type Listing struct {
	// Cases are in the order to run them in. [Options.Estimates] may still move long ones forward.
	Cases []model.Case
	// Shard is zero unless the cases are one part of the selection.
	Shard model.Shard
	// Warnings come from the settings, the suite's files and its programs.
	Warnings []model.Warning
	// Unmatched has a warning for each filter that selected nothing. One is
	// enough to fail a run.
	Unmatched []model.Warning
}

// List asks the programs for their cases, and returns those that the settings
// choose. A program that cannot be listed gets one broken case that says why.
func (d *Driver) List(ctx context.Context) (Listing, error) {
	filter := d.source.Filter
	programs, err := d.runner.Build(ctx, d.overrides.withoutExcluded(filter.Programs(d.source.Suite.Programs)))
	if err != nil {
		return Listing{}, err
	}
	cases, warnings, err := d.runner.List(ctx, d.overrides.forListing(programs))
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Cases: cases}
	for _, text := range slices.Concat(d.warnings, d.source.Suite.Warnings, warnings, d.overrides.warnings(cases)) {
		listing.Warnings = append(listing.Warnings, model.Warning{Text: text})
	}
	// One list of exclusions may serve systems that have different cases, so these fail nothing.
	for _, unmatched := range filter.UnmatchedExclusions() {
		listing.Warnings = append(listing.Warnings, model.Warning{Text: describeUnmatched("exclusion", unmatched)})
	}
	for _, unmatched := range filter.Unmatched() {
		listing.Unmatched = append(listing.Unmatched, model.Warning{Text: describeUnmatched("filter", unmatched), Filter: &unmatched.Pattern})
	}
	if d.options.Narrow != nil {
		if listing.Cases, err = d.options.Narrow(listing); err != nil {
			return Listing{}, err
		}
	}
	if shard := d.source.Settings.Shard; shard != nil {
		listing.Cases, listing.Shard = suite.Shard(listing.Cases, shard.Index, shard.Count, d.options.Timings)
	}
	listing.Cases = append(listing.Cases, d.fixtureCasesMissingFrom(listing.Cases)...)
	if d.source.Settings.Seed != nil {
		suite.Shuffle(listing.Cases, *d.source.Settings.Seed)
	}
	return listing, nil
}

// selectCases filters one program's cases, so that those left out need not stay in memory.
func (d *Driver) selectCases(cases []model.Case) ([]model.Case, error) {
	d.selecting.Lock()
	defer d.selecting.Unlock()
	cases = d.overrides.apply(d.overrides.filter(d.source.Filter, cases))
	if d.options.Admit == nil {
		return cases, nil
	}
	return cases, d.options.Admit(cases)
}

func describeUnmatched(kind string, u suite.Unmatched) string {
	text := fmt.Sprintf("no case matches the %s '%s'", kind, u.Pattern)
	if len(u.Suggestions) > 0 {
		text += "; did you mean '" + strings.Join(u.Suggestions, "' or '") + "'?"
	}
	return text
}
