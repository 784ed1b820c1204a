package atfreport

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

// ticker shows each case as it starts and ends, and then a summary.
type ticker struct {
	out               io.Writer
	program           string
	programs, planned int

	passed, expected, skipped int
	bogus, failed             []string
	// knownBugs holds the reasons of the expected failures, by case.
	knownBugs map[string]string
}

func newTicker(out io.Writer) format { return &ticker{out: out, knownBugs: map[string]string{}} }

func (t *ticker) record(r *tps.Record) {
	name, reason := report.Printable(r.Name), report.Printable(r.Reason)
	switch r.Kind {
	case tps.Info:
		if r.Name == "tests.root" {
			fmt.Fprintf(t.out, "Tests root: %s\n\n", report.Printable(r.Text))
		}
	case tps.Count:
		t.planned = t.programs + r.Count // an earlier stream may have had programs
	case tps.ProgramStart:
		t.program = name
		t.programs++
		fmt.Fprintf(t.out, "%s (%d/%d): %d test cases\n", name, t.programs, t.planned, r.Count)
	case tps.CaseStart:
		fmt.Fprintf(t.out, "    %s: ", name)
	case tps.CaseEnd:
		fmt.Fprintf(t.out, "[%ss] %s\n", seconds(r.Duration), t.count(t.program+":"+name, r.Verdict, reason))
	case tps.ProgramEnd:
		if reason != "" {
			t.bogus = append(t.bogus, name)
			fmt.Fprintf(t.out, "%s: BOGUS TEST PROGRAM: Cannot trust its results because of `%s'\n", name, reason)
		}
		fmt.Fprintf(t.out, "[%ss]\n\n", seconds(r.Duration))
	default:
	}
}

// count adds a result to the summary, and returns it as text.
func (t *ticker) count(id string, verdict model.Verdict, reason string) string {
	switch verdict {
	case model.Passed:
		t.passed++
		return "Passed."
	case model.Skipped:
		t.skipped++
		return "Skipped: " + reason
	case model.ExpectedFailure:
		t.expected++
		t.knownBugs[id] = reason
		return "Expected failure: " + reason
	default:
		t.failed = append(t.failed, id)
		return "Failed: " + reason
	}
}

func (t *ticker) end(problem string) {
	var knownBugs []string
	for _, id := range slices.Sorted(maps.Keys(t.knownBugs)) {
		knownBugs = append(knownBugs, id+": "+t.knownBugs[id])
	}
	t.section("Failed (bogus) test programs", strings.Join(t.bogus, ", "))
	t.section("Test cases for known bugs", strings.Join(knownBugs, "\n    "))
	t.section("Failed test cases", strings.Join(t.failed, ", "))
	// A script that looks for "0 failed test cases" must not find it in a run that is not all there.
	if problem != "" {
		fmt.Fprintf(t.out, "Incomplete run: %s.\n    So far: %d passed, %d failed, %d expected to fail, %d skipped.\n",
			report.Printable(problem), t.passed, len(t.failed), t.expected, t.skipped)
		return
	}
	fmt.Fprintf(t.out, "Summary for %d test programs:\n", t.programs)
	fmt.Fprintf(t.out, "    %d passed test cases.\n    %d failed test cases.\n", t.passed, len(t.failed))
	fmt.Fprintf(t.out, "    %d expected failed test cases.\n    %d skipped test cases.\n", t.expected, t.skipped)
}

func (t *ticker) section(title, body string) {
	if body != "" {
		fmt.Fprintf(t.out, "%s:\n    %s\n\n", title, body)
	}
}
