package suite

import (
	"slices"

	"github.com/atfrun/atfrun/atf/internal/suggest"
)

// An Unmatched is a pattern that matches nothing.
type Unmatched struct {
	Pattern string
	// Suggestions are up to three patterns that may have been meant, the likeliest first.
	Suggestions []string
}

// Unmatched returns the patterns to include that have matched no case so far.
func (f *Filter) Unmatched() []Unmatched { return f.unused(f.include.all) }

// UnmatchedExclusions does the same for the patterns to exclude. One that names
// cases of a program which was not listed is taken to match.
func (f *Filter) UnmatchedExclusions() []Unmatched { return f.unused(f.exclude.all) }

func (f *Filter) unused(patterns []*pattern) []Unmatched {
	// Each search reads every name, so only the first few patterns get one.
	const maxSearches = 10
	var unmatched []Unmatched
	for _, p := range patterns {
		if p.used {
			continue
		}
		u := Unmatched{Pattern: p.text}
		if len(unmatched) < maxSearches && !f.kyuaRules {
			u.Suggestions = f.suggest(p)
		}
		unmatched = append(unmatched, u)
	}
	return unmatched
}

func (f *Filter) suggest(p *pattern) []string {
	var programs, caseNames []string
	for _, program := range f.programs {
		programs = slices.AppendSeq(programs, prefixes(f.normalize(program)))
	}
	for _, id := range f.cases {
		if f.normalize(id.Program) == p.Program {
			caseNames = append(caseNames, id.Name)
		}
		if len(f.programs) == 0 {
			programs = slices.AppendSeq(programs, prefixes(f.normalize(id.Program)))
		}
	}
	var suggestions []string
	if len(caseNames) > 0 {
		for _, name := range suggest.Closest(p.Name, caseNames) {
			suggestions = append(suggestions, p.Program+":"+name)
		}
		return suggestions
	}
	for _, program := range suggest.Closest(p.Program, programs) {
		if p.Name != "" && program != p.Program {
			program += ":" + p.Name
		}
		suggestions = append(suggestions, program)
	}
	return suggestions
}
