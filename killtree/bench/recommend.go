package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/killtree"
)

// recommend ranks strategies by the shapes that they ended. Speed only breaks ties.
func (r *Report) recommend() string {
	if !r.Complete {
		return "None: the run was cut short."
	}
	g := r.grid()
	var best []Strategy
	most := 1
	for _, s := range r.Strategies {
		switch ended, _ := g.score(s.Name); {
		case s.Baseline || len(ended) < most:
		case len(ended) > most:
			best, most = []Strategy{s}, len(ended)
		default:
			best = append(best, s)
		}
	}
	if len(best) == 0 {
		return "None: no strategy that atfrun offers ended a tree in this run."
	}

	quickest := g.quickest(best)
	choice, advice := quickest, "Use --strategy "+quickest.Name
	if i := slices.IndexFunc(best, func(s Strategy) bool { return s.Name == killtree.Auto.String() }); i >= 0 {
		choice, advice = best[i], "Keep the default, auto, which is "+best[i].Summary+" here"
	}
	if _, lost := g.score(choice.Name); len(lost) > 0 {
		advice += fmt.Sprintf(": none ended more than its %d of %d shapes, but it loses %s.", most, len(g.shapes), joinAnd(lost))
	} else {
		advice += ": it left no survivor in any trial."
	}
	var equals []string
	for _, s := range best {
		if s != choice {
			equals = append(equals, s.Name)
		}
	}
	if len(equals) > 0 {
		advice += fmt.Sprintf(" With the same score: %s. The quickest of these was %s.", joinAnd(equals), quickest.Name)
	}
	return advice
}

// quickest compares geometric means, over the trees that every candidate ended.
func (g grid) quickest(candidates []Strategy) Strategy {
	sums := make([]float64, len(candidates))
	for _, t := range g.trees {
		if slices.ContainsFunc(candidates, func(s Strategy) bool { return !g.results[s.Name][t].ended() }) {
			continue
		}
		for i, s := range candidates {
			sums[i] += math.Log(max(*g.results[s.Name][t].Median, minTime))
		}
	}
	return candidates[slices.Index(sums, slices.Min(sums))]
}

// minTime replaces a time too short to measure, which has no logarithm. It is in milliseconds.
const minTime = 0.01

// joinAnd joins words as "a, b and c".
func joinAnd(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
