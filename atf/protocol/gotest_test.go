package protocol

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

// listWith plays a program that answers each run, and returns what was found.
func listWith(p *model.Program, answer func(args []string) (stdout string, end Ending)) ([]model.Case, []string) {
	lister := NewLister(p)
	for !lister.Done() {
		stdout, end := answer(lister.Invocation("").Args)
		lister.Read(Evidence{Ending: end, Stdout: strings.NewReader(stdout)})
	}
	return lister.Cases()
}

// fakeGoBinary returns a program whose tables name these functions of its package.
func fakeGoBinary(t *testing.T, functions ...string) *model.Program {
	content := buildInfoStart + "a.b/c.v1.test\n\x00testing.(*M).Run\x00other.TestElsewhere\x00"
	for i, function := range functions {
		content += "a.b/c%2ev1" + []string{".", "_test."}[i%2] + function + "\x00"
	}
	p := program(model.GoTest, model.Kyua)
	p.Path = filepath.Join(t.TempDir(), "p")
	if err := os.WriteFile(p.Path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestTheTableOfFunctionsIsFoundInThisBinary(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	got := readGoBinary(self)
	if !got.isTest || !got.functions[t.Name()] || !got.functions["Example"] || !got.functions["FuzzListing"] || got.functions["Testing"] {
		t.Errorf("a test binary: %v, with %q", got.isTest, slices.Sorted(maps.Keys(got.functions)))
	}
}

func TestNoiseChangesNoGoListing(t *testing.T) {
	names := []string{"Example", "FuzzÜ", "Test", "TestA", "TestATestB", "TestB", "TestTestA"}
	p := fakeGoBinary(t, append(names, "TestMain")...)
	noise := rapid.StringMatching(`(init |Test|TestA|TestB|TestFake|TestElsewhere|Benchmark|\n|\n|\x16|.){0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		always := rapid.SampledFrom([]string{"", "in TestMain\n"}).Draw(t, "always")
		cases, _ := listWith(p, func(args []string) (string, Ending) {
			stdout := always + noise.Draw(t, "noise")
			if slices.Contains(args, listAllFlag) {
				for _, name := range rapid.Permutation(names).Draw(t, "order") {
					stdout += name + "\n" + noise.Draw(t, "noise")
				}
			}
			return stdout, Ending{}
		})
		if got := namesOrReason(cases); got != strings.Join(names, " ") {
			t.Fatalf("got %s", got)
		}
	})
}

func TestDoubtsInAGoListing(t *testing.T) {
	script, binary := program(model.GoTest, model.Kyua), fakeGoBinary(t, "TestA", "TestMain")
	for _, row := range []struct {
		p             *model.Program
		all, none     string
		end           Ending
		want, warning string
	}{
		{binary, "TestA\nTestMain\n", "", Ending{}, "TestA TestMain", ""},
		{binary, "TestMain\nTestA\nTestMain\n", "TestMain\n", Ending{}, "TestA TestMain", ""},
		{binary, "TestA\nTestB\n", "", Ending{}, "TestA", "ignored TestB"},
		{script, "TestA\nTestB\nxTestA\n", "TestA\nTestB\nx", Ending{}, "TestA", "ignored TestB"},
		{script, "TestA\n", "", Ending{TimedOut: true}, "Test case list timed out", ""},
		{script, "TestA\n", "", exited(2), "Test program did not exit cleanly", ""},
	} {
		cases, warnings := listWith(row.p, func(args []string) (string, Ending) {
			if slices.Contains(args, listAllFlag) {
				return row.all, row.end
			}
			return row.none, Ending{}
		})
		warned := strings.Join(warnings, "\n")
		if got := namesOrReason(cases); got != row.want || !strings.Contains(warned, row.warning) || (warned == "") != (row.warning == "") {
			t.Errorf("%q: got %s with warnings %q, want %s with %q", row.all, got, warnings, row.want, row.warning)
		}
	}
}

func TestAGoThatRefusesFramesRunsWithout(t *testing.T) {
	cases, _ := listWith(fakeGoBinary(t, "TestA"), func(args []string) (string, Ending) {
		if slices.Contains(args, framedFlag) {
			return "", exited(2)
		}
		return "TestA\n", Ending{}
	})
	if got := strings.Join(BodyInvocation(cases[0], "").Args, " "); got != "-test.v -test.run=^TestA$" {
		t.Errorf("got %s", got)
	}
}

func TestNoiseChangesNoGoVerdict(t *testing.T) {
	const run = "=== RUN   TestA"
	rows := []struct {
		frames []string
		code   int
		want   model.Verdict
	}{
		{[]string{run, "--- PASS: TestA (0.00s)", "PASS"}, 0, model.Passed},
		{[]string{run, run + "/x", "--- SKIP: TestA/x (0.00s)", "--- PASS: TestA (0.00s)", "PASS"}, 0, model.Passed},
		{[]string{run, "--- SKIP: TestA (0.00s)", "PASS"}, 0, model.Skipped},
		{[]string{run, "--- FAIL: TestA (0.00s)", "FAIL"}, 1, model.Failed},
		{[]string{run, "--- FAIL: TestA (0.00s)", run, "--- PASS: TestA (0.00s)", "FAIL"}, 1, model.Failed},
		{[]string{run, "--- FAIL: TestA (0.00s)", "FAIL"}, 0, model.Broken},
		// TestMain runs the tests twice, and drops the first status.
		{[]string{run, "--- FAIL: TestA (0.00s)", "FAIL", run, "--- PASS: TestA (0.00s)", "PASS"}, 0, model.Broken},
		{[]string{run, "--- FAIL: TestA (0.00s)", "FAIL", run, "--- SKIP: TestA (0.00s)", "PASS"}, 0, model.Broken},
		// The test runs a copy of itself, which it expects to fail.
		{[]string{run, run, "--- FAIL: TestA (0.00s)", "FAIL", "--- PASS: TestA (0.00s)", "PASS"}, 0, model.Passed},
		{[]string{run, run + "/x", "--- PASS: TestA/x (0.00s)"}, 0, model.Broken},
		{[]string{"PASS"}, 0, model.Broken},
	}
	noise := rapid.StringMatching(`(=== RUN   TestA|--- (PASS|FAIL|SKIP): TestA \(0s\)|    a\.go:1: |    |PASS|\x16x|\n|\n|[^\x16]){0,6}`)
	rapid.Check(t, func(t *rapid.T) {
		row := rapid.SampledFrom(rows).Draw(t, "row")
		stdout := noise.Draw(t, "noise")
		for _, frame := range row.frames {
			stdout += "\x16" + frame + "\n" + noise.Draw(t, "noise")
		}
		if got := judgeStdout(model.GoTest, "TestA", stdout, exited(row.code)); !strings.HasPrefix(got, row.want.String()) {
			t.Fatalf("%q: got %s, want %s", stdout, got, row.want)
		}
	})
}

func TestAFrameIsFoundAfterALineOfAnyLength(t *testing.T) {
	for _, size := range []int{maxLine - 40, maxLine - 10, maxLine, maxLine + 4090, 3 * maxLine} {
		stdout := "\x16=== RUN   TestA\n" + strings.Repeat("x", size) + "\x16--- PASS: TestA (0.00s)\n"
		if got := judgeStdout(model.GoTest, "TestA", stdout, exited(0)); got != "passed" {
			t.Errorf("after %d bytes: %s", size, got)
		}
	}
}

func TestTheFailureIsTheReasonOfAGoTest(t *testing.T) {
	p := fakeGoBinary(t)
	const source = "t.Error(err.Error())\nt.Log(err.Error())\n\trequire.Nil(t, x)\nhelper(t)\nt.Logf(x)\n"
	if err := os.WriteFile(filepath.Join(filepath.Dir(p.Path), "here_test.go"), []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	for messages, want := range map[string]string{
		"here_test.go:2: log|here_test.go:1: bad|here_test.go:5: log": "here_test.go:1: bad",
		"here_test.go:4: bad|here_test.go:5: log":                     "here_test.go:4: bad",
		"here_test.go:3: |    \tError: \tbad|here_test.go:1: worse":   "here_test.go:3: Error: bad\nhere_test.go:1: worse",
		"here_test.go:2: log": "Test case failed; see its output",
		"gone_test.go:7: log|gone_test.go:9: bad|gone_test.go:6: log": "gone_test.go:9: bad\ngone_test.go:7: log\ngone_test.go:6: log",
		"gone_test.go:9: bad|server.go:80: log":                       "gone_test.go:9: bad\nserver.go:80: log",
	} {
		stdout := "\x16=== RUN   TestA\nno newline    " + strings.ReplaceAll(messages, "|", "\n    ") + "\n\x16--- FAIL: TestA (0.00s)\n"
		if got := show(Judge(caseOf(p, "TestA"), Evidence{Ending: exited(1), Stdout: strings.NewReader(stdout)})); got != "failed: "+want {
			t.Errorf("%q:\n got %s\nwant failed: %s", messages, got, want)
		}
	}
}
