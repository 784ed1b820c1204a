// Package suggest finds what a misspelt name may have meant.
package suggest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Closest returns up to three of names that the user may have meant by word:
// those that are a few edits away, are in another directory, or contain it.
func Closest(word string, names []string) []string {
	const (
		maxSuggestions = 3
		// A longer word was not typed by hand, so no edit distance is computed for it.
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
			cost = min(editDistance(word, lower, allowed), 1+editDistance(path.Base(word), path.Base(lower), allowed))
		}
		if cost <= allowed || len(word) >= 3 && strings.Contains(path.Base(lower), word) {
			candidates = append(candidates, candidate{name, cost})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	var best []string
	for _, c := range candidates[:min(maxSuggestions, len(candidates))] {
		if c.cost == candidates[0].cost {
			best = append(best, c.name)
		}
	}
	return best
}

// Hint returns `; did you mean "NAME"?` for the closest of names, or "" if none is close.
func Hint(word string, names []string) string {
	if near := Closest(word, names); len(near) > 0 {
		return fmt.Sprintf("; did you mean %q?", near[0])
	}
	return ""
}

// editDistance counts the bytes to add, drop, change or swap to make a into b, up to limit+1.
func editDistance(a, b string, limit int) int {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return min(len(a)+len(b), limit+1)
	case limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit:
		return limit + 1
	}
	least := min(editDistance(a[1:], b, limit-1), editDistance(a, b[1:], limit-1), editDistance(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		least = min(least, editDistance(a[2:], b[2:], limit-1))
	}
	return 1 + least
}
