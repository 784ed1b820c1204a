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
