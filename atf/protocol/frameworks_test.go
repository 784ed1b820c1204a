package protocol

import (
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestGoogleTestListingOnStdout(t *testing.T) {
	const stdout = "Running main() from gtest_main.cc\nReading the settings.\n  is verbose\n" +
		"init A.\r\n  Pass\r\nfrom a thread\n  DISABLED_X\r\n" +
		"x: Ty/unsigned int.  # TypeParam = unsigned int\n  T\n" +
		"I/P.\n  T/0  # GetParam() = \"a  # b\"\n"
	const want = "A.DISABLED_X A.Pass I/P.T/0 Ty/unsigned int.T"
	if got := listed(program(model.GoogleTest, model.Kyua), stdout); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGoogleTestVerdictsOnStdout(t *testing.T) {
	const run, ok, bad, skip = "[ RUN      ] A.T\n", "[       OK ] A.T (0 ms)\n", "[  FAILED  ] A.T (0 ms)\n", "[  SKIPPED ] A.T (0 ms)\n"
	const badSuite = "[  FAILED  ] A: SetUpTestSuite or TearDownTestSuite\n"
	for _, row := range []struct {
		name, stdout string
		code         int
		want         string
	}{
		{"A.T", run + "no newline" + ok, 0, "passed"},
		{"A.T", run + "[  FAILED  ] Inner.T\n" + ok, 0, "passed"},
		{"A.T", run + ok, 23, "broken: Passed test case should have reported success but exited with code 23"},
		{"A.T", run + "a.cc:3: Failure\nValue of: x\n  Actual: false\n\na.cc:4: Failure\nFailed\n" + bad, 1, "failed: a.cc:3: Value of: x Actual: false\na.cc:4: Failed"},
		{"A.T", run + "a.cc(3): error: Value of: x\r\n  Actual: false\r\n" + bad, 1, "failed: a.cc(3): Value of: x Actual: false"},
		{"A.T", run + bad, 0, "broken: Failed test case should have reported failure but exited with code 0"},
		{"A.T", run + "a.cc:4: Skipped\nno\ndisk\n" + skip, 0, "skipped: no disk"},
		{"A.T", run + skip, 0, "skipped: No reason specified"},
		{"A.T", "a.cc:7: Failure\nset-up\n" + run + "a.cc:7: Skipped\n\n" + skip + badSuite, 1, "failed: a.cc:7: set-up"},
		{"A.T", run + ok + "a.cc:8: Failure\ntear-down\n[----------] 1 test\n" + badSuite, 1, "failed: a.cc:8: tear-down"},
		{"A.T", "a.cc:1: Skipped\nno GPU\n[----------] Global\n[  PASSED  ] 1 test.\n", 0, "skipped: no GPU"},
		{"A.T", run, 0, "broken: Premature exit; test case exited with code 0"},
		{"A.T", "[  PASSED  ] 0 tests.\n", 0, "broken: Test program exited with code 0 but did not run the test case"},
		{"I/DISABLED_A.T/0", "[  PASSED  ] 0 tests.\n", 0, "skipped: Disabled"},
		{"A.DISABLED_T", "[       OK ] A.DISABLED_T (0 ms)\n", 0, "passed"},
		{"A.T", run + "[       OK ] A.TT (0 ms)\n", 0, "broken: Premature exit; test case exited with code 0"},
	} {
		if got := judgeStdout(model.GoogleTest, row.name, row.stdout, exited(row.code)); got != row.want {
			t.Errorf("%q:\n got %s\nwant %s", row.stdout, got, row.want)
		}
	}
}

func TestGoTestListing(t *testing.T) {
	const stdout = "Testing\nTest database is up\nTestÜ\nTest\nBenchmarkB\ninit FuzzF\nExample_x\ncoverage: 0.0% of statements\n"
	const want = "Example_x FuzzF Test TestÜ"
	if got := listed(program(model.GoTest, model.Kyua), stdout); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUnframedGoTestVerdicts(t *testing.T) {
	const run, pass, fail = "=== RUN   TestA\n", "--- PASS: TestA (0.00s)\n", "--- FAIL: TestA (0.00s)\n"
	for _, row := range []struct {
		stdout string
		code   int
		want   string
	}{
		{run + "--- FAIL: TestAB (0.00s)\nno newline" + pass, 0, "passed"},
		{run + pass + "    --- SKIP: TestA/x (0.00s)\n", 0, "passed"},
		{run + pass, 1, "broken: Passed test case should have reported success but exited with code 1"},
		{run + "    a_test.go:3: no: disk\n--- SKIP: TestA (0.00s)\n", 0, "skipped: no: disk"},
		{run + "    a_test.go:3: log\n    a_test.go:4: fatal\n        b.go:1: quoted\n" + fail, 1, "failed: a_test.go:4: fatal\na_test.go:3: log"},
		{run + fail, 1, "failed: Test case failed; see its output"},
		{run + fail, 2, "failed: Test case panicked; see its stderr"},
		{
			run + "=== RUN   TestA/x\n=== RUN   TestA/y\n    a_test.go:3: fine\n=== NAME  TestA/x\n    a_test.go:4: bad\n" + fail +
				"    --- FAIL: TestA/x (0.00s)\n    --- PASS: TestA/y (0.00s)\n    --- FAIL: TestA/z (0.00s)\n",
			1, "failed: TestA/x: a_test.go:4: bad\nTestA/z failed",
		},
		{run, 0, "broken: Premature exit; test case exited with code 0"},
		{"PASS\n", 0, "broken: Test program exited with code 0 but did not run the test case"},
	} {
		if got := judgeStdout(model.GoTest, "TestA", row.stdout, exited(row.code)); got != row.want {
			t.Errorf("%q:\n got %s\nwant %s", row.stdout, got, row.want)
		}
	}
}
