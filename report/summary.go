package report

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A Summary counts the results of a run. A case counts once in each round, by
// its last attempt.
type Summary struct {
	// Complete says that the run reached its end and left nothing out.
	Complete bool `json:"-"`

	Passed           int `json:"passed"`
	Skipped          int `json:"skipped"`
	ExpectedFailures int `json:"expected_failure"`
	Failed           int `json:"failed"`
	Broken           int `json:"broken"`
	// NotRun counts the planned cases that have no result.
	NotRun int `json:"not_run"`

	// These count cases whatever their verdict. What an earlier attempt leaked
	// or could not end counts too: a retry does not undo it.
	Flaky         int `json:"flaky"`
	TimedOut      int `json:"timed_out"`
	Leaked        int `json:"leaked"`
	WithSurvivors int `json:"with_survivors"`
}

// Total returns the number of results.
func (s Summary) Total() int {
	return s.Passed + s.Skipped + s.ExpectedFailures + s.Failed + s.Broken
}

// Green reports whether the run is complete and has no bad verdict.
func (s Summary) Green() bool { return s.Complete && s.Failed+s.Broken == 0 }

// String returns the counts that are not zero, such as "8 passed, 1 failed".
func (s Summary) String() string {
	var parts []string
	for _, count := range s.counts() {
		parts = append(parts, count.text)
	}
	return strings.Join(parts, ", ")
}

// counts returns the parts of String, each in its colour.
func (s Summary) counts() []styled {
	var parts []styled
	add := func(tone tone, n int, what string) {
		if n > 0 {
			parts = append(parts, styled{tone, fmt.Sprint(n, " ", what)})
		}
	}
	add(good, s.Passed, "passed")
	add(bad, s.Failed, "failed")
	add(bad, s.Broken, "broken")
	if s.ExpectedFailures > 0 {
		parts = append(parts, styled{aside, text.Count(s.ExpectedFailures, "expected failure")})
	}
	add(aside, s.Skipped, "skipped")
	add(bad, s.NotRun, "not run")
	add(caution, s.Flaky, "flaky")
	add(caution, s.Leaked, "leaked")
	add(bad, s.WithSurvivors, "with survivors")
	return parts
}

// status is the one word for the run.
func (s Summary) status() styled {
	switch {
	case !s.Complete:
		return styled{bad, "INCOMPLETE"}
	case !s.Green():
		return styled{bad, "FAILED"}
	}
	return styled{good, "PASSED"}
}

// marks are as much of a case's attempts as a summary needs.
type marks struct {
	verdict                           model.Verdict
	flaky, timedOut, leaked, survived bool
}

// after returns the marks of a case once r has followed the attempts so far.
func (m marks) after(r *model.Result) marks {
	return marks{
		verdict:  r.Verdict,
		flaky:    r.Flaky,
		timedOut: r.TimedOut,
		leaked:   m.leaked || r.Leaks.Count() > 0,
		survived: m.survived || r.Survivors.Count() > 0,
	}
}

func (s *Summary) add(m marks) {
	count := func(n *int, applies bool) {
		if applies {
			*n++
		}
	}
	count(&s.Passed, m.verdict == model.Passed)
	count(&s.Skipped, m.verdict == model.Skipped)
	count(&s.ExpectedFailures, m.verdict == model.ExpectedFailure)
	count(&s.Failed, m.verdict == model.Failed)
	count(&s.Broken, m.verdict != model.Failed && !m.verdict.Good())
	count(&s.Flaky, m.flaky)
	count(&s.TimedOut, m.timedOut)
	count(&s.Leaked, m.leaked)
	count(&s.WithSurvivors, m.survived)
}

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

func endingProblem(finished *model.RunFinished, missing int) string {
	if finished == nil {
		return "the run was cut off before its end"
	}
	var problem string
	switch finished.Ending {
	case model.Completed:
		if missing > 0 {
			return "the run has no result for " + text.Count(missing, "planned case")
		}
		return ""
	case model.Interrupted:
		problem = "the run was interrupted"
	case model.OutOfTime:
		problem = "the run's deadline passed"
	case model.FailedFast:
		problem = "the run stopped at a failure, as was asked"
	default:
		if finished.Reason != "" {
			return finished.Reason
		}
		problem = "the run was aborted"
	}
	if finished.Reason != "" {
		problem += " (" + finished.Reason + ")"
	}
	return problem
}
