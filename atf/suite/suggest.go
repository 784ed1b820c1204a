package suite

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// closest returns up to three of names that may be what word was meant to be:
// those a few slips away, in another directory, or that hold it as a part.
func closest(word string, names []string) []string {
	const (
		most = 3
		// No slips are counted in a word this long; it was not typed.
		maxTyped = 200
	)
	type candidate struct {
		name string
		cost int
	}
	word = strings.ToLower(word)
	allowed := min(len(word)/2, 1+len(word)/5, 3)
	var candidates []candidate
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		lower, cost := strings.ToLower(name), allowed+1
		if len(word) <= maxTyped {
			cost = min(slips(word, lower, allowed), 1+slips(path.Base(word), path.Base(lower), allowed))
		}
		if cost <= allowed || len(word) >= 3 && strings.Contains(path.Base(lower), word) {
			candidates = append(candidates, candidate{name, cost})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	var best []string
	for _, c := range candidates[:min(most, len(candidates))] {
		if c.cost == candidates[0].cost {
			best = append(best, c.name)
		}
	}
	return best
}

// slips counts the bytes to add, drop, change or swap to make a into b, up to limit+1.
func slips(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return min(len(a)+len(b), limit+1)
	case limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit:
		return limit + 1
	}
	least := min(slips(a[1:], b, limit-1), slips(a, b[1:], limit-1), slips(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		least = min(least, slips(a[2:], b[2:], limit-1))
	}
	return 1 + least
}
