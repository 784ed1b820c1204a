package report

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

func (r *Run) writeTAP(out buffer) error {
	points := len(r.entries) + min(len(r.unmatched), 1)
	if !r.summary.Complete {
		points++
	}
	fmt.Fprintf(out, "TAP version 13\n1..%d%s\n", points, choose(points == 0, " # SKIP no test cases", ""))
	for _, warning := range r.allWarnings() {
		tapComments(out, []line{labelled("warning", text.Line(warning))})
	}
	for i, e := range r.entries {
		if err := tapPoint(out, i+1, e); err != nil {
			return err
		}
	}
	if len(r.unmatched) > 0 {
		fmt.Fprintf(out, "not ok %d - every filter matches\n# %s\n", len(r.entries)+1, text.Line(unmatchedText(r.unmatched)))
	}
	if !r.summary.Complete {
		// Write both a failed point and a bail-out. Some readers notice only failed
		// points, and others take only a bail-out to mean that a run was cut short.
		fmt.Fprintf(out, "not ok %d - the run is complete\n", points)
		tapComments(out, r.missingResultLines())
		fmt.Fprintf(out, "Bail out! %s\n", text.Line(r.incompleteText()))
	}
	return nil
}

func tapPoint(out buffer, number int, e *entry) error {
	r, err := e.load()
	if err != nil {
		return err
	}
	status, directive := "not ok", ""
	switch r.Verdict {
	case model.Passed:
		status = "ok"
	case model.Skipped:
		status, directive = "ok", " # SKIP "+text.Line(r.Reason)
	case model.ExpectedFailure:
		directive = " # TODO " + text.Line(r.Reason)
	}
	// An unescaped "#" in a name would start a directive, and "# TODO" would hide a failure.
	fmt.Fprintf(out, "%s %d - %s%s%s\n", status, number, backslashed(r.Case.String(), "#"), roundSuffix(r), strings.TrimRight(directive, " "))
	comments := detailLines(r, consoleLimits)
	if !r.Verdict.Good() {
		fmt.Fprintf(out, "  ---\n  verdict: %s\n  message: \"%s\"\n  timed_out: %t\n  duration_ms: %d\n  ...\n",
			r.Verdict, backslashed(r.Reason, `"`), r.TimedOut, r.Duration.Milliseconds())
		comments = append(comments, consoleLimits.tail("stdout", r.Stdout)...)
		comments = append(comments, consoleLimits.tail("stderr", r.Stderr)...)
	}
	tapComments(out, comments)
	return e.eachEarlier(func(earlier *model.Result) {
		tapComments(out, []line{{{plain, fmt.Sprintf("try %d %s", earlier.Try, outcomeText(earlier.Outcome))}}})
		tapComments(out, detailLines(earlier, consoleLimits))
	})
}

// backslashed returns s as printable text with a backslash before each
// backslash and each special.
func backslashed(s, special string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text.Line(s), `\`, `\\`), special, `\`+special)
}

func tapComments(out buffer, lines []line) {
	for comment := range strings.Lines(plainText(lines)) {
		out.put("# " + comment)
	}
}
