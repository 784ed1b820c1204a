package suite

import (
	"iter"
	"path"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
)

// A Filter selects cases by patterns of the forms DIR, PROGRAM and
// PROGRAM:CASE. With no patterns it selects all. It remembers which patterns
// have matched, so it is not safe for concurrent use.
type Filter struct {
	include, exclude patternSet
	// kyuaRules is set by [NewKyuaFilter].
	kyuaRules bool
	// fromCMake means that the programs' IDs are names of tests, and not paths to be cleaned.
	fromCMake bool
	// hasSubtests holds the IDs of the programs that are Go tests.
	hasSubtests map[string]bool
	// programs and cases are the IDs seen so far, from which suggestions are drawn.
	programs []string
	cases    []model.CaseID
}

// NewFilter returns a filter for the cases that match a pattern of include, if
// there is any, and none of exclude.
//
// In either half of a pattern, "*", "?", "[...]" and "{a,b}" are globs, and "**"
// spans directories. If s is not nil, a program or directory of it may also be
// given by its path, as a shell completes it.
func NewFilter(s *Suite, include, exclude []string) (*Filter, error) {
	f := &Filter{fromCMake: s != nil && s.fromCMake, hasSubtests: map[string]bool{}}
	ids := newResolver(s)
	for _, program := range ids.suite.Programs {
		if program.Interface == model.GoTest {
			f.hasSubtests[f.normalize(program.ID)] = true
		}
	}
	for _, side := range []struct {
		set   *patternSet
		texts []string
	}{{&f.include, include}, {&f.exclude, exclude}} {
		for _, text := range side.texts {
			p, err := ids.parse(text)
			if err != nil {
				return nil, err
			}
			side.set.add(p)
		}
	}
	return f, nil
}

// NewKyuaFilter returns a filter with exactly kyua's rules and errors: there
// are no globs, "./p" is not "p", and patterns may not overlap.
//
// Deprecated: NewKyuaFilter exists only for the kyua command. Use [NewFilter].
func NewKyuaFilter(patterns []string) (*Filter, error) {
	f := &Filter{kyuaRules: true}
	for _, text := range patterns {
		p, err := parseKyuaPattern(text)
		if err != nil {
			return nil, err
		}
		if len(f.include.exact[p.CaseID]) > 0 {
			return nil, kyuaError("Duplicate filter '" + p.text + "'")
		}
		f.include.add(p)
	}
	slices.SortFunc(f.include.all, func(a, b *pattern) int { return a.Compare(b.CaseID) })
	var wide, narrow *pattern
	for _, p := range f.include.all {
		for other := range f.include.matching(p.CaseID) {
			if other != p && (wide == nil || other.Compare(wide.CaseID) < 0) {
				wide, narrow = other, p
			}
		}
	}
	if wide != nil {
		return nil, kyuaError("Filters '" + wide.text + "' and '" + narrow.text + "' are not disjoint")
	}
	return f, nil
}

// normalize returns a program's ID in the form that patterns are compared with.
func (f *Filter) normalize(program string) string {
	if f.kyuaRules || f.fromCMake {
		return program
	}
	return path.Clean(program)
}

// Programs returns the programs that may have a selected case, and so need listing.
func (f *Filter) Programs(programs []*model.Program) []*model.Program {
	var kept []*model.Program
	for _, program := range programs {
		f.programs = append(f.programs, program.ID)
		id := model.CaseID{Program: f.normalize(program.ID)}
		if (len(f.include.all) == 0 || f.include.anyMayMatch(id.Program)) && !f.exclude.matches(id) {
			kept = append(kept, program)
			continue
		}
		// Its cases will not be listed, so a pattern that could match one is not reported as unmatched.
		markUsed(f.include.mayMatch(id.Program))
		markUsed(f.exclude.mayMatch(id.Program))
	}
	return kept
}

// Cases returns the selected cases, in their order. A Go subtest that a pattern names
// becomes a case of its own.
func (f *Filter) Cases(cases []model.Case) []model.Case {
	if !f.hasPatterns() {
		return cases
	}
	var kept []model.Case
	for _, c := range cases {
		if f.Match(c.ID()) {
			kept = append(kept, c)
		}
		kept = append(kept, f.subtestsOf(c)...)
	}
	return kept
}

// maxRemembered bounds the memory that suggestions take in a huge suite.
const maxRemembered = 250_000

// Match reports whether a case is selected. Except by kyua's rules, the entry
// for a program that could not be listed stands for any case of that program.
func (f *Filter) Match(id model.CaseID) bool {
	if f.hasPatterns() && !f.kyuaRules && len(f.cases) < maxRemembered {
		f.cases = append(f.cases, id)
	}
	id.Program = f.normalize(id.Program)
	including := f.matching(&f.include, id)
	if id.Name == model.ListingCase && !f.kyuaRules {
		including = f.include.mayMatch(id.Program)
		markUsed(f.exclude.mayMatch(id.Program))
	}
	included, excluded := markUsed(including), markUsed(f.matching(&f.exclude, id))
	return (included || len(f.include.all) == 0) && !excluded
}

// Matching returns the indexes, in rising order, of the include patterns that match a case.
// If id has no Name, it returns the patterns that match every case of the program. Unlike
// [Filter.Match] it remembers nothing, so it may be called from any goroutine.
func (f *Filter) Matching(id model.CaseID) []int {
	id.Program = f.normalize(id.Program)
	patterns := f.matching(&f.include, id)
	if id.Name == "" {
		patterns = f.include.mayMatch(id.Program)
	}
	var positions []int
	for p := range patterns {
		if id.Name != "" || p.Name == "" || p.Name == "*" {
			positions = append(positions, p.position)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

func (f *Filter) hasPatterns() bool { return len(f.include.all)+len(f.exclude.all) > 0 }

// markUsed reports whether there was any pattern to mark.
func markUsed(patterns iter.Seq[*pattern]) (found bool) {
	for p := range patterns {
		p.used, found = true, true
	}
	return found
}
