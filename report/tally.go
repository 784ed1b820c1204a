package report

import (
	"maps"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
)

// A caseRound is one case in one round. All its attempts have the same caseRound.
type caseRound struct {
	id    model.CaseID
	round int
}

func caseRoundOf(a model.Attempt) caseRound { return caseRound{a.Case, a.Round} }

// inOrderOfCases returns the values of a map, sorted by the IDs of their cases.
func inOrderOfCases[V any](byCase map[caseRound]V) (values []V) {
	for _, key := range slices.SortedFunc(maps.Keys(byCase), func(a, b caseRound) int { return a.id.Compare(b.id) }) {
		values = append(values, byCase[key])
	}
	return values
}

// A Tally is the [Sink] that only counts. The zero value is ready for use.
type Tally struct {
	final        Summary
	expected     int // results, in all rounds
	untilFailure bool
	// retrying holds the cases whose next attempt has yet to finish. If it
	// never does, the attempt before it is the one that counts.
	retrying map[caseRound]caseSummary
	finished *model.RunFinished
}

// Event implements [Sink]. It never fails.
func (t *Tally) Event(event model.Event) error {
	t.record(event)
	return nil
}

func (t *Tally) record(event model.Event) {
	switch event := event.(type) {
	case *model.RunPlanned:
		t.expected, t.untilFailure = expectedResults(event), event.Rounds == 0
		t.final.UnmatchedFilters = len(distinct(event.Unmatched))
	case *model.CaseFinished:
		key := caseRoundOf(event.Attempt)
		soFar := t.retrying[key].after(&event.Result)
		if !event.Retried {
			delete(t.retrying, key)
			t.final.add(soFar)
			return
		}
		if t.retrying == nil {
			t.retrying = make(map[caseRound]caseSummary)
		}
		t.retrying[key] = soFar
	case *model.RunFinished:
		t.finished = event
	}
}

// maxResults caps a count that comes from an untrusted journal, so that sums fit 32 bits.
const maxResults = 1 << 29

func expectedResults(plan *model.RunPlanned) int {
	rounds := min(max(plan.Rounds, 1), maxResults)
	return int(min(int64(len(plan.Cases))*int64(rounds), maxResults))
}

// Close implements [Sink]. It never fails.
func (t *Tally) Close() error { return nil }

// Summary returns the counts so far.
func (t *Tally) Summary() Summary {
	summary := t.final
	for _, last := range t.retrying {
		summary.add(last)
	}
	summary.NotRun = max(0, t.expected-summary.Total())
	summary.Complete = t.problem() == ""
	return summary
}

// problem says why the run is incomplete, if it is.
func (t *Tally) problem() string {
	return endingProblem(t.finished, t.expected-t.final.Total()-len(t.retrying))
}
