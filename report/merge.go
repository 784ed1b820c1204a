package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A division is one way in which a selection was cut into shards.
type division struct {
	digest string
	count  int
}

func divisionOf(p *part) division { return division{p.shard().Division, p.shard().Count} }

func (p *part) sharded() bool { return p.shard().Count > 1 }

// merge sets r.parts to the opened runs without duplicates, and records missing or
// doubled shards. The result does not depend on the order of the arguments to Open.
func (r *Run) merge() {
	sorted := slices.Clone(r.opened)
	slices.SortStableFunc(sorted, func(a, b *part) int {
		return cmp.Or(
			cmp.Compare(a.shard().Division, b.shard().Division),
			cmp.Compare(a.shard().Count, b.shard().Count),
			cmp.Compare(a.shard().Index, b.shard().Index),
			a.started.Time.Compare(b.started.Time),
		)
	})
	for i, p := range sorted {
		switch next := sorted[min(i+1, len(sorted)-1)]; {
		case next != p && p.sharded() && p.shard() == next.shard():
			r.problems = append(r.problems, fmt.Sprintf("shard %d/%d is doubled, in %s and %s; only the later run, %[4]s, is counted",
				p.shard().Index, p.shard().Count, p.dir, next.dir))
		case next != p && sameRun(p, next):
			r.problems = append(r.problems, fmt.Sprintf("one run is doubled, in %s and %s; it is counted once", p.dir, next.dir))
		default:
			r.parts = append(r.parts, p)
		}
	}
	r.checkShards()
	r.checkOverlap()
}

// sameRun reports whether one part is a copy of the other.
func sameRun(a, b *part) bool {
	return !a.started.Time.IsZero() && a.started.Time.Equal(b.started.Time) &&
		a.started.Host == b.started.Host && a.started.Root == b.started.Root &&
		a.shard() == b.shard() &&
		slices.EqualFunc(a.entries, b.entries, func(a, b *entry) bool { return a.caseRound == b.caseRound && a.caseSummary == b.caseSummary })
}

func (r *Run) checkShards() {
	var groups [][]*part
	for _, p := range r.parts {
		if !p.sharded() {
			continue
		}
		if last := len(groups) - 1; last >= 0 && divisionOf(groups[last][0]) == divisionOf(p) {
			groups[last] = append(groups[last], p)
		} else {
			groups = append(groups, []*part{p})
		}
	}
	whole := true
	for _, group := range groups {
		missing := missingShards(group)
		switch {
		case missing == "":
		case !r.merged:
			// Reporting on a single shard is normal, so the missing ones are only a warning.
			shard := group[0].shard()
			r.warnings = append(r.warnings, fmt.Sprintf("this is shard %d/%d alone: %s", shard.Index, shard.Count, missing))
		case len(groups) == 1:
			r.problems = append(r.problems, missing)
		default:
			whole = false
			r.problems = append(r.problems, missing+" from those that go with "+group[0].dir)
		}
	}
	if !whole {
		r.problems = append(r.problems, fmt.Sprintf(
			"the shards in %s and %s were not divided alike: give each the same suite, filters, count and timings",
			groups[0][0].dir, groups[1][0].dir))
	}
}

// missingShards names the gaps in a sorted group, or returns "".
func missingShards(group []*part) string {
	const maxNamed = 10
	count := group[0].shard().Count
	present := make(map[int]bool)
	for _, p := range group {
		if index := p.shard().Index; 1 <= index && index <= count {
			present[index] = true
		}
	}
	var names []string
	for index := 0; index < count && len(names) < maxNamed; index++ {
		if !present[index+1] {
			names = append(names, fmt.Sprintf("%d/%d", index+1, count))
		}
	}
	switch unnamed := count - len(present) - len(names); {
	case len(names) == 0:
		return ""
	case len(names) == 1:
		return "shard " + names[0] + " is missing"
	case unnamed > 0:
		return fmt.Sprintf("shards %s and %d more are missing", strings.Join(names, ", "), unnamed)
	}
	return "shards " + strings.Join(names, ", ") + " are missing"
}

// areShardsOfOne reports whether two parts belong together. The only cases that such parts
// share are those that set up or clean up a fixture, and they are meant to.
func areShardsOfOne(a, b *part) bool { return a.sharded() && divisionOf(a) == divisionOf(b) }

// checkOverlap warns of cases that are in several runs, as when one suite ran on
// two systems. Each result is kept, so that a pass cannot hide a failure.
func (r *Run) checkOverlap() {
	if len(r.parts) == 1 {
		return
	}
	owner := make(map[model.CaseID]*part)
	var shared []model.CaseID
	for _, p := range r.parts {
		for _, e := range p.entries {
			if first, seen := owner[e.id]; !seen {
				owner[e.id] = p
			} else if first != p && first != nil && !areShardsOfOne(first, p) {
				owner[e.id] = nil
				shared = append(shared, e.id)
			}
		}
	}
	if len(shared) > 0 {
		r.warnings = append(r.warnings, fmt.Sprintf("%s doubled: more than one of the runs has %s, and each result is counted",
			text.Count(len(shared), "case"), shared[0]))
	}
}
