package protocol

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/atfrun/atfrun/atf/model"
)

func TestTAP(t *testing.T) {
	const invalid = "broken: TAP test program yielded invalid data: Load of 'stdout' failed: "
	const oneFailed = "failed: 1 of 1 tests failed\n"
	for _, row := range []struct {
		stdout string
		code   int
		want   string
	}{
		{"TAP version 14\npragma +strict\n1..3\nok\nok 2\nok-x\nokay\n# not ok\n", 0, "passed"},
		{"\uFEFFok\r\nok 7 # SKIP\r\n1..2", 0, "passed"},
		{"3..4\nnot ok 1 # TODO: later\nnot ok 2 issue #5 #\tSkipped\n", 0, "passed"},
		{"1..1\nnot ok 1#todo\n", 0, "passed"},
		{"1..1\nnot ok 1 - name# TODO later\n", 0, "passed"},
		{"1..1\nnot ok 1 - C:\\\\# TODO later\n", 0, "passed"},
		{"1..1\nnot ok 1 - a # b # todo\n", 0, oneFailed + "not ok 1 - a # b # todo"},
		{"1..1\nnot ok 1 - a \\# b # todo # c\n", 0, "passed"},
		{"TAP version 14\n1..1 # skip nothing\nnot ok 1 # TODOs\n", 0, "passed"},
		{"TAP version 14\r1..2\rok 1\rnot ok 2\r", 0, "failed: 1 of 2 tests failed\nnot ok 2"},
		{"1..1\nok\n", 3, "broken: Dubious test program: reported all tests as passed but returned exit code 3"},
		{"1..2\nok\nnot ok\n", 0, "failed: 1 of 2 tests failed\nnot ok"},
		{"1..1\nnot ok 1 - skip list and todo list\n", 1, oneFailed + "not ok 1 - skip list and todo list"},
		{"1..1\nnot ok 1 - \\# TODO page#skip # todos\n", 1, oneFailed + "not ok 1 - \\# TODO page#skip # todos"},
		{"1..1\n    not ok 1 - in\n    1..1\nnot ok 1 - out\n", 1, oneFailed + "not ok 1 - out\n    not ok 1 - in"},
		{"1..2\n    not ok 1\nnot ok 1 # TODO\nnot ok 2\n", 1, "failed: 1 of 2 tests failed\nnot ok 2"},
		{"1..2\nok 1\n  ---\n  got: |\n    not ok 9\n  ...\n    not ok 1 - in\nnot ok 2\n", 1, "failed: 1 of 2 tests failed\nnot ok 2\n    not ok 1 - in"},
		{"1..0 # SKIP no disk\n", 5, "skipped: no disk"},
		{"1..0 # Skipped: why\n", 0, "skipped: why"},
		{"1..0 # skip\n", 0, "skipped: No reason specified"},
		{"1..0\n", 0, "skipped: No reason specified"},
		{"1..0 # nothing to do\n", 0, "skipped: nothing to do"},
		{"1..0\n", 255, "broken: Dubious test program: reported all tests as passed but returned exit code 255"},
		{"1..0 # SKIP\nnot ok\n", 0, invalid + "Reported plan differs from actual executed tests\nnot ok\nthe plan is 1..0, but 1 ran and the program exited with code 0"},
		{"1..2\nok\n", 9, invalid + "Reported plan differs from actual executed tests\nthe plan is 1..2, but 1 ran and the program exited with code 9"},
		{"1..2\nBail out! no database\n1..2\n", 0, "failed: Bailed out\nBail out! no database"},
		{"1..2\n1..3\nBail out!\n", 0, invalid + "Found duplicate plan 1..3 (saw 1..2 earlier)"},
		{"ok\n", 0, invalid + "Output did not contain any TAP plan and the program did not bail out"},
		{"1..2 # SKIP\n", 0, invalid + "Skipped plan must be 1..0"},
		{"3..2\n", 0, invalid + "Found reversed plan 3..2"},
		{"0..18446744073709551615\n", 0, invalid + "Found a plan with a number out of range: 0..18446744073709551615"},
		{"1..30\n" + strings.Repeat("not ok\n", 30), 1, "failed: 30 of 30 tests failed\n" + strings.Repeat("not ok\n", 20) + "and 10 more"},
	} {
		if got := judgeStdout(model.TAP, "main", row.stdout, exited(row.code)); got != row.want {
			t.Errorf("%q:\n got %s\nwant %s", row.stdout, got, row.want)
		}
	}
}

func TestABailOutCountsWhereverTheSpecificationAllows(t *testing.T) {
	for stream, bails := range map[string]bool{
		"ok\nBAIL OUT!":                                    true,
		"ok\nbail out!no space\n":                          true,
		"# Subtest: s\n    Bail out!\nok\n":                true,
		"        bail Out! deep\nok\n":                     true,
		"ok\n50%\rBail out!\n":                             true,
		"ok\n  ---\n  a: b\n  ...\n    Bail out!\n":        true,
		"ok\n  ---\n  never: closed\n    Bail out!\n":      true,
		"    ok\n      ---\n      a: b\n    Bail out!\nok": true,
		"  ---\n    Bail out!\n  ...\nok\n":                true, // YAML only follows an assertion
		"ok\n# why\n  ---\n  log: |\n    Bail out!\n  ...": false,
		"ok - Bail out!\n# Bail out!\n    # Bail out!\n":   false,
		"ok\n  Bail out!\nBail out\n":                      false,
	} {
		for _, version := range []string{"", "TAP version 13\n", "TAP version 14\n"} {
			want := "passed"
			if bails {
				want = "failed: Bailed out"
			}
			if got, _, _ := strings.Cut(judgeStdout(model.TAP, "main", version+"1..1\n"+stream, exited(0)), "\n"); got != want {
				t.Errorf("%q: got %s, want %s", version+stream, got, want)
			}
		}
	}
	if got := judgeStdout(model.TAP, "main", "TAP version 13\n1..2\n1..3\nBail out!\n", exited(0)); got != "failed: Bailed out" {
		t.Errorf("after invalid data: got %s", got)
	}
}

func TestNumbersAndPlansBindOnlyADeclaredVersion(t *testing.T) {
	for _, row := range []struct {
		stream string
		code   int
		// violation is "" for a stream that keeps the rules.
		violation string
	}{
		{"1..3\nok 2\nok\nok 1\n", 0, ""},
		{"ok 1st\nok 2.5 seconds\nok 3\n1..3\n", 0, ""},
		{"1..1\n    ok 5\n    1..9\nok 1\n", 0, ""},
		{"1..0 # SKIP\n", 0, ""},
		{"1..3\nok 2\nok 4\nok 1\n", 0, "Test number 4 is outside the plan 1..3"},
		{"1..2\nok 2\nok\n", 0, "Test number 3 is outside the plan 1..2"},
		{"ok 0\n1..1\n", 0, "Test number 0 is outside the plan 1..1"},
		{"1..1\nok 99999999999999999999\n", 0, "Test number 9223372036854775807 is outside the plan 1..1"},
		{"1..2\nok 1\nok 1\n", 0, "Test number 1 is used twice"},
		{"ok 1\n1..2\nok 2\n", 0, "Plan 1..2 is neither before all tests nor after them"},
		{"2..3\nok 2\nok 3\n", 0, "Plan 2..3 does not start at 1"},
		{"1..0 # SKIP\nok 1\n", 0, "Found tests although the plan is 1..0"},
		{"1..0 # SKIP\n", 3, "The plan is 1..0, but the program exited with code 3"},
	} {
		for version, binds := range map[string]bool{"": false, "TAP version 12\n": false, "TAP version 13\n": true, "starting\nTAP version 14\r\n": true} {
			e := Evidence{Ending: exited(row.code), Stdout: strings.NewReader(version + row.stream)}
			got, warnings := JudgeWithWarnings(caseOf(program(model.TAP, model.Kyua), "main"), e)
			warned := len(warnings) == 1 && strings.HasSuffix(warnings[0], ": "+row.violation)
			switch {
			case row.violation == "" && got.Verdict.Good() && len(warnings) == 0:
			case row.violation != "" && binds && got.Verdict == model.Broken && len(warnings) == 0:
			case row.violation != "" && !binds && got.Verdict.Good() && warned:
			default:
				t.Errorf("%q: got %s, with warnings %q; the violation is %q", version+row.stream, show(got), warnings, row.violation)
			}
		}
	}
}

func TestEndingsWithoutAResultFile(t *testing.T) {
	for _, kind := range []model.Interface{model.Plain, model.TAP, model.GoogleTest, model.GoTest} {
		for want, end := range map[string]Ending{"broken: Test case timed out": {TimedOut: true}, "broken: Received signal 9": signalled(9)} {
			if got := judgeStdout(kind, "main", "1..1\nok\n", end); got != want {
				t.Errorf("%s: got %s, want %s", kind, got, want)
			}
		}
	}
	for code, want := range map[int]string{0: "passed", 77: "failed: Returned non-success exit status 77"} {
		if got := judgeStdout(model.Plain, "main", "", exited(code)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnreadableOutputIsNeverAPass(t *testing.T) {
	stdout := io.MultiReader(strings.NewReader("1..1\nok\n"), iotest.ErrReader(errors.New("no disk")))
	got := show(Judge(caseOf(program(model.TAP, model.Kyua), "main"), Evidence{Stdout: stdout}))
	if got != "broken: Cannot read the test case's output: no disk" {
		t.Errorf("got %s", got)
	}
}

func TestAHugeLineIsReadInBoundedMemory(t *testing.T) {
	const size = 64 << 20
	for kind, end := range map[model.Interface]string{model.TAP: "1..1\nok", model.GoogleTest: "[       OK ] T (0 ms)", model.GoTest: "--- PASS: T (0.00s)"} {
		stdout := io.MultiReader(repeated("x", size), strings.NewReader("\n"+end))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := Judge(caseOf(program(kind, model.Kyua), "T"), Evidence{Stdout: stdout})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; got.Verdict != model.Passed || allocated > size/4 {
			t.Errorf("%s: %s after allocating %d bytes", kind, show(got), allocated)
		}
	}
}
