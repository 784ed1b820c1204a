// Package caseorder uses the expected times of cases to choose the order to start them in,
// and to predict a run's length. The order is only a preference: the runner's queue
// enforces locks, dependencies and fixtures whatever order it is given.
package caseorder

import (
	"cmp"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

// Estimates say how long cases are expected to take. A case that has none counts as short.
type Estimates = map[model.CaseID]time.Duration

// ShortCase is the time below which a case needs no estimate.
const ShortCase = 10 * time.Millisecond

// Times are taken as equal if they differ by less than a thirtieth of the run, or than
// leastDifference. Ordering such cases gains next to nothing, and would turn the noise in
// their times into a new order for each run.
const (
	partsOfRun      = 30
	leastDifference = 50 * time.Millisecond
)

// LongestFirst returns the cases in the order that should end a run with that many jobs
// soonest. A case is as long as the chain that it starts: see [chains]. Cases of about
// equal length keep their order.
func LongestFirst(cases []model.Case, estimates Estimates, jobs int) []model.Case {
	if jobs <= 1 || len(cases) <= jobs || len(estimates) == 0 {
		return cases
	}
	lengths := chainLengths(cases, estimates)
	tolerance := max(shortestRun(cases, estimates, lengths, jobs)/partsOfRun, leastDifference)
	ranks := rank(lengths, tolerance)
	promoteFixtureUsers(cases, ranks)

	order := indexes(len(cases))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[b], ranks[a]) })
	ordered := make([]model.Case, len(cases))
	for to, from := range order {
		ordered[to] = cases[from]
	}
	return ordered
}

// ShortestRun returns a time that no order of the cases can beat with that many jobs.
func ShortestRun(cases []model.Case, estimates Estimates, jobs int) time.Duration {
	return shortestRun(cases, estimates, chainLengths(cases, estimates), jobs)
}

func shortestRun(cases []model.Case, estimates Estimates, lengths []time.Duration, jobs int) time.Duration {
	var alone, shared, longestChain time.Duration
	for i := range cases {
		if c := &cases[i]; isExclusive(c) {
			alone += estimate(c, estimates)
		} else {
			shared += estimate(c, estimates)
		}
		longestChain = max(longestChain, lengths[i])
	}
	return alone + max(shared/time.Duration(jobs), longestChain)
}

// Cases of a higher rank start earlier.
const (
	shortRank       = iota
	fixtureUserRank // short, but shares a fixture with a case that starts early
	firstLongRank
)

// rank gives one rank to the lengths that are within tolerance of the least among them.
func rank(lengths []time.Duration, tolerance time.Duration) []int {
	order := indexes(len(lengths))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })
	ranks := make([]int, len(lengths))
	current, least := shortRank, lengths[order[0]]
	for _, i := range order {
		if lengths[i]-least > tolerance {
			current, least = max(current+1, firstLongRank), lengths[i]
		}
		ranks[i] = current
	}
	return ranks
}

// promoteFixtureUsers puts the short cases that share a fixture with a long one before the
// other short ones. Otherwise the fixture, which the long case starts, would stay up all the run.
func promoteFixtureUsers(cases []model.Case, ranks []int) {
	users := map[string][]int{}
	var started []string
	for i := range cases {
		for _, name := range fixturesOf(&cases[i]) {
			users[name] = append(users[name], i)
			if ranks[i] != shortRank {
				started = append(started, name)
			}
		}
	}
	for ; len(started) > 0; started = started[1:] {
		for _, i := range users[started[0]] {
			if ranks[i] == shortRank {
				ranks[i], started = fixtureUserRank, append(started, fixturesOf(&cases[i])...)
			}
		}
		delete(users, started[0])
	}
}

func fixturesOf(c *model.Case) []string {
	sharing := &c.Program.Sharing
	return slices.Concat(sharing.SetsUp, sharing.Needs, sharing.CleansUp)
}

func estimate(c *model.Case, estimates Estimates) time.Duration {
	return cmp.Or(estimates[c.ID()], ShortCase/2)
}

func isExclusive(c *model.Case) bool { return c.Metadata != nil && c.Metadata.Exclusive }

func indexes(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	return all
}
