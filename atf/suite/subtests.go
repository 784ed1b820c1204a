package suite

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/atfrun/atfrun/atf/model"
)

// subtestsOf returns a case for each subtest of c that a pattern names. No listing has
// subtests, so the name is taken as it is written, wildcards and all, and only running
// the case shows whether there is one.
func (f *Filter) subtestsOf(c model.Case) (cases []model.Case) {
	program := f.normalize(c.Program.ID)
	if !f.hasSubtests[program] {
		return nil
	}
	for p := range f.include.mayMatch(program) {
		if !strings.HasPrefix(p.Name, c.Name+"/") {
			continue
		}
		p.used = true
		subtest := c
		subtest.Name = strings.Map(spaceAsUnderscore, p.Name)
		isExcluded := markUsed(f.matching(&f.exclude, model.CaseID{Program: program, Name: subtest.Name}))
		if !isExcluded && !slices.ContainsFunc(cases, func(other model.Case) bool { return other.Name == subtest.Name }) {
			cases = append(cases, subtest)
		}
	}
	return cases
}

// spaceAsUnderscore does what Go does to the name that t.Run is given.
func spaceAsUnderscore(r rune) rune {
	if unicode.IsSpace(r) {
		return '_'
	}
	return r
}

// matching is [patternSet.matching], but what matches a Go test matches its subtests too.
func (f *Filter) matching(set *patternSet, id model.CaseID) iter.Seq[*pattern] {
	test, _, isSubtest := strings.Cut(id.Name, "/")
	if !isSubtest || !f.hasSubtests[id.Program] {
		return set.matching(id)
	}
	return slices.Values(slices.AppendSeq(slices.Collect(set.matching(id)), set.matching(model.CaseID{Program: id.Program, Name: test})))
}
