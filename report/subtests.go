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

// subtests writes each as a case of its own, as the converters of go test's output do.
// What they printed is with their test.
func (w junitWriter) subtests(e *entry, r *model.Result) {
	for _, subtest := range r.Subtests {
		w.openCase(r, subtest.Name, subtest.Duration)
		if subtest.Verdict == model.Skipped {
			fmt.Fprintf(w.out, `      <skipped message="%s"/>`+"\n", attribute(subtest.Reason))
		} else if !subtest.Verdict.Good() {
			body := text.Line(subtest.Reason) + "\n"
			if command := rerunCommand(&e.part.started, model.CaseID{Program: r.Case.Program, Name: subtest.Name}); command != "" {
				body += "rerun: " + command + "\n"
			}
			element := choose(subtest.Verdict == model.Failed, "failure", "error")
			fmt.Fprintf(w.out, `      <%s type="%s" message="%s">%s</%[1]s>`+"\n", element, subtest.Verdict, attribute(subtest.Reason), content(body))
		}
		w.out.put("    </testcase>\n")
	}
}
