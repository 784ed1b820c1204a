package protocol

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

const noFile = "no file"

func evidence(result string, end Ending) Evidence {
	if result == noFile {
		return Evidence{Ending: end, ResultErr: fs.ErrNotExist, ResultFile: "R"}
	}
	return Evidence{Ending: end, Result: []byte(result)}
}

func TestVerdictTable(t *testing.T) {
	const same = ""
	timedOut := Ending{TimedOut: true, Limit: 2 * time.Second}
	dumped := Ending{Exit: model.Exit{Signal: 6, CoreDumped: true}}
	for _, row := range []struct {
		result       string
		end          Ending
		kyua, atfRun string
	}{
		{"expected_timeout: r\n", timedOut, "expected_failure: r", same},
		{"passed\n", timedOut, "broken: Test case body timed out", "broken: Test case timed out after 2 seconds"},
		{"expected_death: r\n", timedOut, "broken: Test case body timed out", "broken: Test case timed out after 2 seconds"},
		{"expected_timeout\n", timedOut, "broken: Test case body timed out", "broken: Test case timed out after 2 seconds"},
		{noFile, Ending{TimedOut: true, Limit: time.Second}, "broken: Test case body timed out", "broken: Test case timed out after 1 second"},
		{noFile, exited(0), "broken: Premature exit; test case exited with code 0", "broken: Test case exited normally but failed to create the results file: Failed to open R"},
		{noFile, dumped, "broken: Premature exit; test case received signal 6 (core dumped)", "broken: Test program received signal 6 (core dumped)"},
		{"", signalled(9), "broken: Empty test result or no new line\nthe body received signal 9", "broken: Test program received signal 9"},
		{"broken: r\n", exited(5), "broken: r", "broken: Test case exited normally but failed to create the results file: Unknown test case result type in: broken: r"},
		{"passed\n", exited(0), "passed", same},
		{"passed\n", exited(1), "broken: Passed test case should have reported success but exited with code 1", "broken: Test case exited as passed but reported an error"},
		{"passed\n", signalled(9), "broken: Passed test case should have reported success but received signal 9", "broken: Test program received signal 9 and created a bogus results file"},
		{"skipped:  r \n", exited(0), "skipped:  r ", "skipped: r"},
		{"skipped: r\n", exited(1), "broken: Skipped test case should have reported success but exited with code 1", "broken: Test case exited as skipped but reported an error"},
		{"failed: 100%d\n", exited(1), "failed: 100%d", same},
		{"failed: r\n", exited(2), "broken: Failed test case should have reported failure but exited with code 2", "failed: r"},
		{"failed: r\n", exited(0), "broken: Failed test case should have reported failure but exited with code 0", "broken: Test case exited successfully but reported failure"},
		{"expected_failure: r\n", exited(0), "expected_failure: r", same},
		{"expected_failure: r\n", exited(1), "broken: Expected failure should have reported success but exited with code 1", "broken: Test case returned an error in expected_failure mode but it should not have"},
		{"expected_death: r\n", exited(0), "expected_failure: r", same},
		{"expected_death: r\n", dumped, "expected_failure: r", same},
		{"expected_exit: r\n", exited(7), "expected_failure: r", same},
		{"expected_exit(7): a(b): c\n", exited(7), "expected_failure: a(b): c", same},
		{"expected_exit(7): r\n", exited(8), "failed: Test case expected to exit with code 7 but got code 8", "failed: Test case was expected to exit with a 7 error code but returned 8"},
		{"expected_exit(-1): r\n", exited(0), "failed: Test case expected to exit with code -1 but got code 0", "expected_failure: r"},
		{"expected_exit: r\n", signalled(9), "broken: Expected clean exit but received signal 9", "broken: Test program received signal 9 and created a bogus results file"},
		{"expected_signal: r\n", signalled(9), "expected_failure: r", same},
		{"expected_signal(9): \n", signalled(9), "expected_failure", "broken: Test program received signal 9"},
		{"expected_signal(1): r\n", signalled(9), "failed: Test case expected to receive signal 1 but got 9", "failed: Test case was expected to exit due to a 1 signal but got 9"},
		{"expected_signal: r\n", exited(0), "broken: Expected signal but exited with code 0", "broken: Test case exited cleanly but was expected to receive a signal"},
		{"expected_timeout: r\n", exited(0), "broken: Expected timeout but exited with code 0", "broken: Test case was expected to hang but it continued execution"},
		{"expected_timeout: r\n", signalled(9), "broken: Expected timeout but received signal 9", "broken: Test program received signal 9 and created a bogus results file"},
	} {
		if row.atfRun == same {
			row.atfRun = row.kyua
		}
		for dialect, want := range []string{model.Kyua: row.kyua, model.ATFRun: row.atfRun} {
			got := Judge(caseOf(program(model.ATF, model.Dialect(dialect)), "c"), evidence(row.result, row.end))
			if show(got) != want {
				t.Errorf("dialect %d, %q, %+v:\n got %s\nwant %s", dialect, row.result, row.end, show(got), want)
			}
			if kept := got.Expectation.String(); (got.Verdict == model.ExpectedFailure) != (kept != "") || !strings.HasPrefix(row.result, kept) {
				t.Errorf("dialect %d, %q: %s has the expectation %q", dialect, row.result, got.Verdict, kept)
			}
		}
	}
}

func TestMalformedResults(t *testing.T) {
	for content, want := range map[string]string{
		"passed":                         "Empty test result or no new line",
		"passed\n\n":                     "Test result contains multiple lines: passed<<NEWLINE>>",
		"a\nb\nc":                        "Test result contains multiple lines: a<<NEWLINE>>b<<NEWLINE>>c",
		"passed\r\n":                     "passed cannot have a reason",
		"Passed\n":                       "Unknown test result ''",
		"passed_not: r\n":                "Unknown test result 'passed_not'",
		"failed:r\n":                     "failed must be followed by ': <reason>'",
		"skipped: \n":                    "skipped must be followed by ': <reason>'",
		"expected_death(1): r\n":         "expected_death must be followed by ': <reason>'",
		"expected_exit\n":                "Invalid format for 'expected_exit' test case result; must be followed by '[(num)]: <reason>' but found ''",
		"expected_exit(0x0): r\n":        "Invalid integer argument '0x0' to 'expected_exit' test case result",
		"expected_exit(0\n":              "Invalid integer argument '0' to 'expected_exit' test case result",
		"expected_signal(4294967296):\n": "Invalid integer argument '4294967296' to 'expected_signal' test case result",
		"failed: " + strings.Repeat("x", MaxResultSize) + "\n": "Test result is larger than 1 MiB",
	} {
		if got := judgeATF(model.Kyua, evidence(content, exited(0)), false); got.Verdict != model.Broken || got.Reason != want {
			t.Errorf("%.40q: got %s, want broken: %s", content, show(got), want)
		}
	}
}

func TestAResultOfNewlinesDoesNotSwell(t *testing.T) {
	got := judgeATF(model.Kyua, evidence(strings.Repeat("\n", MaxResultSize), exited(0)), false)
	if len(got.Reason) > MaxResultSize || !strings.HasSuffix(got.Reason, "<<NEWLINE>>...") {
		t.Errorf("the reason has %d bytes", len(got.Reason))
	}
}

func TestRefusedResultFile(t *testing.T) {
	got := judgeATF(model.Kyua, Evidence{Result: []byte("passed\n"), ResultErr: errors.New("it is a FIFO")}, false)
	if got.Verdict != model.Broken || got.Reason != "Cannot read the test result: it is a FIFO" {
		t.Errorf("got %s", show(got))
	}
}

func TestResultsOnWindows(t *testing.T) {
	status := uint32(0xC0000005)
	crashed := exited(int(status))
	for _, row := range []struct {
		result string
		end    Ending
		want   string
	}{
		{"passed\r\n", exited(0), "passed"},
		{"failed: r\r\n", exited(1), "failed: r"},
		{"expected_signal(11): r\r\n", crashed, "expected_failure: r"},
		{"expected_signal(8): r\r\n", crashed, "failed: Test case expected to receive signal 8 but got 11"},
		{noFile, crashed, "broken: Premature exit; test case exited with code 0xC0000005"},
	} {
		if got := show(judgeATF(model.Kyua, evidence(row.result, row.end), true)); got != row.want {
			t.Errorf("%q: got %s, want %s", row.result, got, row.want)
		}
	}
}

func TestJudgeCleanup(t *testing.T) {
	passed, timedOut := model.Outcome{Verdict: model.Passed}, Ending{TimedOut: true}
	expected := model.Outcome{Verdict: model.ExpectedFailure, Reason: "r", Expectation: model.ExpectExit}
	for _, row := range []struct {
		dialect model.Dialect
		body    model.Outcome
		end     Ending
		want    string
	}{
		{model.Kyua, expected, exited(0), "expected_failure: r"},
		{model.Kyua, expected, exited(1), "broken: Test case cleanup did not terminate successfully\nthe cleanup exited with code 1"},
		{model.Kyua, skipped("r"), signalled(9), "broken: Test case cleanup did not terminate successfully\nthe cleanup received signal 9"},
		{model.Kyua, passed, timedOut, "broken: Test case cleanup timed out"},
		{model.Kyua, failed("r"), timedOut, "failed: r\nthe cleanup timed out"},
		{model.ATFRun, passed, exited(1), "passed\nthe cleanup exited with code 1"},
		{model.ATFRun, passed, timedOut, "passed\nthe cleanup timed out"},
	} {
		got := JudgeCleanup(caseOf(program(model.ATF, row.dialect), "c"), row.body, row.end)
		if show(got) != row.want || got.Verdict == model.Broken && got.Expectation != model.NoExpectation {
			t.Errorf("got %+v, want %q", got, row.want)
		}
	}
}
