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
	// UnmatchedFilters counts the filters that selected nothing.
	UnmatchedFilters int `json:"unmatched_filters"`

	// These count cases whatever their verdict. Leaks and survivors of an earlier
	// attempt count too, since a retry does not undo them. WithSurvivors includes
	// the cases that may have some.
	Flaky         int `json:"flaky"`
	TimedOut      int `json:"timed_out"`
	Leaked        int `json:"leaked"`
	WithSurvivors int `json:"with_survivors"`
}

// Total returns the number of results.
func (s Summary) Total() int {
	return s.Passed + s.Skipped + s.ExpectedFailures + s.Failed + s.Broken
}

// Green reports whether the run is complete, with no bad verdict and no
// unmatched filter. One that was to run no case is green.
func (s Summary) Green() bool { return s.Complete && s.Failed+s.Broken+s.UnmatchedFilters == 0 }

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
		parts = append(parts, styled{info, text.Count(s.ExpectedFailures, "expected failure")})
	}
	add(info, s.Skipped, "skipped")
	add(bad, s.NotRun, "not run")
	if s.UnmatchedFilters > 0 {
		parts = append(parts, styled{bad, text.Count(s.UnmatchedFilters, "unmatched filter")})
	}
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
	case s.WithSurvivors > 0:
		// Every verdict is good, but something of the run may still be running.
		return styled{bad, "SURVIVORS"}
	case s.Total() == 0:
		// Nothing has passed, as in a spare shard or a rerun with nothing left to do.
		return styled{caution, "EMPTY"}
	}
	return styled{good, "PASSED"}
}

// A caseSummary is what a [Summary] needs to know about a case's attempts.
type caseSummary struct {
	verdict                           model.Verdict
	flaky, timedOut, leaked, survived bool
}

// after returns c updated with r, the case's next attempt.
func (c caseSummary) after(r *model.Result) caseSummary {
	return caseSummary{
		verdict:  r.Verdict,
		flaky:    r.Flaky,
		timedOut: r.TimedOut,
		leaked:   c.leaked || r.Leaks.Count() > 0,
		survived: c.survived || r.HasSurvivors(),
	}
}

func (s *Summary) add(c caseSummary) {
	count := func(n *int, applies bool) {
		if applies {
			*n++
		}
	}
	count(&s.Passed, c.verdict == model.Passed)
	count(&s.Skipped, c.verdict == model.Skipped)
	count(&s.ExpectedFailures, c.verdict == model.ExpectedFailure)
	count(&s.Failed, c.verdict == model.Failed)
	count(&s.Broken, c.verdict != model.Failed && !c.verdict.Good())
	count(&s.Flaky, c.flaky)
	count(&s.TimedOut, c.timedOut)
	count(&s.Leaked, c.leaked)
	count(&s.WithSurvivors, c.survived)
}
