package report

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// subtestCounts are the numbers of a result's subtests, by verdict.
type subtestCounts [model.Passed + 1]int32

func countSubtests(r *model.Result) (counts subtestCounts) {
	for _, subtest := range r.Subtests {
		counts[subtest.Verdict]++
	}
	return counts
}

func (s *Summary) addSubtests(counts subtestCounts) {
	for verdict, count := range counts {
		for range count {
			s.add(caseSummary{verdict: model.Verdict(verdict)})
		}
	}
}

// subtestSummary returns "2 passed, 1 failed", or "" if there are no subtests.
func subtestSummary(r *model.Result) string {
	var summary Summary
	summary.addSubtests(countSubtests(r))
	var parts []string
	if summary.Total() > 0 {
		parts = append(parts, summary.String())
	}
	if r.MoreSubtests > 0 {
		parts = append(parts, fmt.Sprintf("%d more that are not stored", r.MoreSubtests))
	}
	return strings.Join(parts, ", ")
}

// subtestList returns a line for each subtest, in about size bytes. The bad ones come first.
func subtestList(r *model.Result, size int) string {
	var list strings.Builder
	left := len(r.Subtests)
	for _, good := range []bool{false, true} {
		for _, subtest := range r.Subtests {
			if subtest.Verdict.Good() == good && list.Len() < size {
				outcome := outcomeText(model.Outcome{Verdict: subtest.Verdict, Reason: subtest.Reason})
				fmt.Fprintf(&list, "%s  ->  %s  [%ss]\n", text.Line(subtest.Name), outcome, text.Seconds(subtest.Duration))
				left--
			}
		}
	}
	if left > 0 {
		fmt.Fprintf(&list, "[%s]\n", text.Count(left, "more subtest"))
	}
	return list.String()
}
