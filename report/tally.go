package report

import "github.com/atfrun/atfrun/atf/model"

// A turn is one case in one round: what retries are attempts at.
type turn struct {
	id    model.CaseID
	round int
}

func turnOf(a model.Attempt) turn { return turn{a.Case, a.Round} }

// A Tally is the [Sink] that only counts. The zero value is ready for use.
type Tally struct {
	settled  Summary
	expected int // results, in all rounds
	endless  bool
	// retrying holds the cases whose next attempt has yet to finish. If it
	// never does, the attempt before it is the one that counts.
	retrying map[turn]marks
	finished *model.RunFinished
}

// Event implements [Sink]. It never fails.
func (t *Tally) Event(event model.Event) error {
	t.take(event)
	return nil
}

func (t *Tally) take(event model.Event) {
	switch event := event.(type) {
	case *model.RunPlanned:
		t.expected, t.endless = expectedResults(event), event.Rounds == 0
		t.settled.UnmatchedFilters = len(distinct(event.Unmatched))
	case *model.CaseFinished:
		key := turnOf(event.Attempt)
		sofar := t.retrying[key].after(&event.Result)
		if !event.Retried {
			delete(t.retrying, key)
			t.settled.add(sofar)
			return
		}
		if t.retrying == nil {
			t.retrying = make(map[turn]marks)
		}
		t.retrying[key] = sofar
	case *model.RunFinished:
		t.finished = event
	}
}

// mostResults caps a count that a journal dictates, so that sums fit 32 bits.
const mostResults = 1 << 29

func expectedResults(plan *model.RunPlanned) int {
	rounds := min(max(plan.Rounds, 1), mostResults)
	return int(min(int64(len(plan.Cases))*int64(rounds), mostResults))
}

// Close implements [Sink]. It never fails.
func (t *Tally) Close() error { return nil }

// Summary returns the counts so far.
func (t *Tally) Summary() Summary {
	summary := t.settled
	for _, marks := range t.retrying {
		summary.add(marks)
	}
	summary.NotRun = max(0, t.expected-summary.Total())
	summary.Complete = t.problem() == ""
	return summary
}

// problem says why the run is incomplete, if it is.
func (t *Tally) problem() string {
	return endingProblem(t.finished, t.expected-t.settled.Total()-len(t.retrying))
}
