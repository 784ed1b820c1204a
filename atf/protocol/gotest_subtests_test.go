package protocol

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

func subtestsIn(verdict model.Verdict, stdout string) ([]model.Subtest, int) {
	return Subtests(caseOf(program(model.GoTest, model.Kyua), "T"), verdict, strings.NewReader(stdout))
}

func TestSubtestsKeepTheirWorstRound(t *testing.T) {
	got, _ := subtestsIn(model.Failed, strings.ReplaceAll(`^=== RUN   T
^=== RUN   T/a
    a.go:1: no
^--- FAIL: T/a (0.25s)
--- FAIL: T/imitated (0.00s)
^=== RUN   T/a
^--- PASS: T/a (0.00s)
^=== RUN   T/b
^--- PASS: T/b (0.00s)
^=== RUN   T/b
`, "^", "\x16"))
	want := []model.Subtest{
		{Name: "T/a", Verdict: model.Failed, Reason: "a.go:1: no", Duration: time.Second / 4},
		{Name: "T/b", Verdict: model.Broken, Reason: unfinished},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPassesDoNotCrowdOutAFailedSubtest(t *testing.T) {
	for name, length := range map[string]int{"many": 1, "long": 1000} {
		var stdout strings.Builder
		const passes = maxSubtests + 5
		for i := range passes {
			fmt.Fprintf(&stdout, "\x16=== RUN   T/%0*d\n\x16--- PASS: T/%0[1]*[2]d (0.00s)\n", length, i)
		}
		got, more := subtestsIn(model.Failed, stdout.String()+"\x16=== RUN   T/last\n\x16--- FAIL: T/last (0.00s)\n")
		if last := got[len(got)-1]; len(got)+more != passes+1 || len(got) > min(maxSubtests, maxSubtestText/length)+1 || last.Verdict != model.Failed {
			t.Errorf("%s: %d are kept, up to %+v, and %d counted", name, len(got), last, more)
		}
	}
}

func FuzzSubtests(f *testing.F) {
	f.Add("\x16=== RUN   T\n\x16=== RUN   T/a\n    a.go:1: x\n\x16--- SKIP: T/a (1s)\n\x16--- FAIL: T/b (\n\x16--- PASS: T (0s)\n")
	f.Add("=== RUN   T/a\n--- PASS: T (0s)\n    --- PASS: T/a (0s)\nPASS\n")
	f.Fuzz(func(t *testing.T, stdout string) {
		subtests, _ := subtestsIn(model.Passed, stdout)
		for _, subtest := range subtests {
			if !strings.HasPrefix(subtest.Name, "T/") || !subtest.Verdict.Good() {
				t.Fatalf("a test that passed has %+v", subtest)
			}
		}
		alone := Judge(caseOf(program(model.GoTest, model.Kyua), "T/a"), Evidence{Stdout: strings.NewReader(stdout)})
		if alone.Verdict.Good() && !strings.Contains(stdout, "T/a") {
			t.Fatalf("a subtest that never ran is %v", alone.Verdict)
		}
	})
}
