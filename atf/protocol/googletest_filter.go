package protocol

import (
	"strings"

	"github.com/atfrun/atfrun/atf/model"
)

const filterFlag = "--gtest_filter="

// maxFilter keeps a filter well within the command line of every system.
const maxFilter = 8 << 10

// googleTestPattern returns the narrowest pattern for a name. Filters have no
// escapes, and the names of typed tests may hold the characters that they use.
func googleTestPattern(name string) string { return withWildcards(name, ":-*") }

func withWildcards(name, characters string) string {
	for _, character := range characters {
		name = strings.ReplaceAll(name, string(character), "?")
	}
	return name
}

// excludeLookalikes gives each case whose pattern also matches others, as that of
// T/int*.X matches T/int&.X, a filter that leaves those out.
func excludeLookalikes(cases []model.Case) {
	// Patterns with their wildcards in the same places are served by one pass over the names.
	byShape := map[string][]*model.Case{}
	for i := range cases {
		if pattern := googleTestPattern(cases[i].Name); strings.Contains(pattern, "?") {
			shape := maskLike(pattern, strings.Repeat(".", len(pattern)))
			byShape[shape] = append(byShape[shape], &cases[i])
		}
	}
	for shape, group := range byShape {
		matches := map[string][]string{}
		for _, c := range cases {
			if len(c.Name) == len(shape) {
				pattern := maskLike(shape, c.Name)
				matches[pattern] = append(matches[pattern], c.Name)
			}
		}
		for _, c := range group {
			c.Flag = filterWithout(c.Name, matches[googleTestPattern(c.Name)])
		}
	}
}

// filterWithout returns a flag that selects name and excludes as many of the others
// as it can, or "" if it can exclude none.
func filterWithout(name string, others []string) string {
	var excluded []string
	for _, other := range others {
		// After the first "-" of a filter, another is an ordinary character.
		if pattern := withWildcards(other, ":*"); maskLike(pattern, name) != pattern {
			excluded = append(excluded, pattern)
		}
		if len(excluded)*len(name) > maxFilter {
			break
		}
	}
	if len(excluded) == 0 {
		return ""
	}
	return filterFlag + googleTestPattern(name) + "-" + strings.Join(excluded, ":")
}

// maskLike returns name with a "?" wherever a pattern of its length has one. The
// pattern matches the name if that makes them equal.
func maskLike(pattern, name string) string {
	masked := []byte(name)
	for i := range masked {
		if pattern[i] == '?' {
			masked[i] = '?'
		}
	}
	return string(masked)
}
