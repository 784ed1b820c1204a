package atf_test

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/atf"
)

// A body is a fixture and the verdict that it should get. In want, HERE stands
// for the file and line that the body starts on, and * for any text.
type body struct {
	name string
	run  func(*atf.T)
	want string
}

func failsInAHelper(t *atf.T) {
	t.Helper()
	t.Fatal("no")
}

func passesBeforeFailing(t *atf.T) {
	t.Pass()
	t.Fatal("not reached")
}

func failsFromManyGoroutines(t *atf.T) {
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { t.Error("no") })
	}
	group.Wait()
}

func movesAwayAndFails(t *atf.T) {
	if err := os.Chdir(t.SrcDir()); err == nil {
		t.Fatal("moved")
	}
}

// The daemon holds the command's streams until the pipe is closed, after Check.
func leavesADaemon(t *atf.T) {
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	cmd := command("up", "", "daemon")
	cmd.Stdin = input
	t.Check(cmd, atf.Want{Stdout: atf.Equals("up")})
}

func bodies() []body {
	const continued = " but it continued execution"
	return []body{
		{"passes", func(t *atf.T) { t.Logf("%d", 1) }, "passed"},
		{"pass", passesBeforeFailing, "passed"},
		{"error", func(t *atf.T) { t.Errorf("a\r\n  b"); t.Error("c"); t.Fail() }, "failed: HERE: a b (and 2 more)"},
		{"fatal", func(t *atf.T) { t.Fatalf("%d", 1); t.Error("not reached") }, "failed: HERE: 1"}, //nolint:revive // that is the test
		{"fail_now", func(t *atf.T) { t.FailNow() }, "failed: HERE: failed"},
		{"fail_now_after_error", func(t *atf.T) { t.Error("no"); t.FailNow(); t.Error("not reached") }, "failed: HERE: no"}, //nolint:revive // that is the test
		{"failed", func(t *atf.T) { before := t.Failed(); t.Fail(); t.Log(before, t.Failed()) }, "failed: HERE: failed"},
		{"deferred", func(t *atf.T) { defer func() { t.Error("deferred") }(); t.Skip("r") }, "failed: HERE: deferred"},
		{"helper", func(t *atf.T) { t.Log(); failsInAHelper(t) }, "failed: HERE: no"},
		{"goroutines", failsFromManyGoroutines, "failed: t_test.go:*: no (and 7 more)"},
		{"long", func(t *atf.T) { t.Fatal(strings.Repeat("é", 1<<20)) }, "failed: HERE: é*é..."},
		{"chdir", movesAwayAndFails, "failed: *: moved"},
		{"skip", func(t *atf.T) { t.Skipf("%s", "r") }, "skipped: r"},
		{"skip_silently", func(t *atf.T) { t.Skip() }, "skipped: No reason specified"},
		{"panic", func(*atf.T) { panic("boom") }, "failed: HERE: panic: boom"},
		{"nil", func(*atf.T) { var p *int; fmt.Println(*p) }, "failed: HERE: panic: runtime error: invalid memory address*"},
		{"goexit", func(*atf.T) { runtime.Goexit() }, "failed: HERE: runtime.Goexit was called"},
		{"exit", func(*atf.T) { os.Exit(0) }, "broken: Premature exit; test case exited with code 0"},
		{"var", func(t *atf.T) { t.Skip(t.Name(), t.Var("key")) }, "skipped: var a=b c"},
		{"no_var", func(t *atf.T) { t.Var("x") }, `failed: HERE: configuration variable "x" is not defined; set it with -v x=VALUE`},
		{"program", func(t *atf.T) { t.RequireProgram(as("").Path) }, "passed"},
		{"no_program", func(t *atf.T) { t.RequireProgram("no-such") }, "skipped: The required program no-such could not be found"},

		{"xfail", func(t *atf.T) { t.ExpectFail("r"); t.Fatal("no") }, "expected_failure: r: HERE: no"},
		{"xfail_then_pass", func(t *atf.T) { t.ExpectFail("r"); t.Error("no"); t.ExpectPass() }, "expected_failure: r: HERE: no"},
		{"xfail_then_fail", func(t *atf.T) { t.ExpectFail("r"); t.Fail(); t.ExpectPass(); t.Error("real") }, "failed: HERE: real"},
		{"fail_then_xfail", func(t *atf.T) { t.Error("real"); t.ExpectFail("r"); t.FailNow() }, "failed: HERE: real"},
		{"xfail_unmet", func(t *atf.T) { t.ExpectFail("r") }, "failed: Test case was expecting a failure but none were raised"},
		{"xfail_replaced", func(t *atf.T) { t.ExpectFail("r"); t.ExpectPass() }, "failed: Test case was expecting a failure but none were raised"},
		{"xfail_skip", func(t *atf.T) { t.ExpectFail("r"); t.Skip("s") }, "skipped: s"},
		{"xfail_panic", func(t *atf.T) { t.ExpectFail("r"); panic("boom") }, "failed: HERE: panic: boom"},
		{"xexit", func(t *atf.T) { t.ExpectExit(3, "r"); os.Exit(3) }, "expected_failure: r"},
		{"xexit_any", func(t *atf.T) { t.ExpectExit(atf.AnyCode, "r"); os.Exit(3) }, "expected_failure: r"},
		{"xexit_other", func(t *atf.T) { t.ExpectExit(3, "r"); os.Exit(4) }, "failed: Test case expected to exit with code 3 but got code 4"},
		{"xexit_unmet", func(t *atf.T) { t.ExpectExit(0, "r") }, "failed: Test case was expected to exit cleanly" + continued},
		{"xexit_after_error", func(t *atf.T) { t.Error("real"); t.ExpectExit(0, "r"); os.Exit(0) }, "failed: HERE: real"},
		{"xexit_before_error", func(t *atf.T) { t.ExpectExit(0, "r"); t.Error("real"); os.Exit(0) }, "failed: HERE: real"},
		{"xdeath", func(t *atf.T) { t.ExpectDeath("r"); panic("boom") }, "expected_failure: r"},
		{"xdeath_unmet", func(t *atf.T) { t.ExpectDeath("r") }, "failed: Test case was expected to terminate abruptly" + continued},
		{"xtimeout_unmet", func(t *atf.T) { t.ExpectTimeout("r") }, "failed: Test case was expected to hang" + continued},
		{"signal", func(t *atf.T) { t.ExpectSignal(syscall.SIGTERM, "r"); raise(syscall.SIGTERM) }, "expected_failure: r"},
		{"signal_other", func(t *atf.T) { t.ExpectSignal(os.Interrupt, "r"); raise(os.Kill) }, "failed: Test case expected to receive signal 2 but got 9"},
		{"signal_panic", func(t *atf.T) { t.ExpectSignal(syscall.SIGABRT, "r"); panic("boom") }, "expected_failure: r"},
		{"signal_unmet", func(t *atf.T) { t.ExpectSignal(nil, "r") }, "failed: Test case was expected to receive a termination signal" + continued},

		{"check", func(t *atf.T) { t.Check(command("", "", "0"), atf.Want{}) }, "passed"},
		{"check_returns", func(t *atf.T) { t.Skip(t.Check(command("o", "e", "3"), lenient())) }, "skipped: o e"},
		{"check_fails", func(t *atf.T) { t.Check(command("o o", "e", "3"), atf.Want{}) }, `failed: HERE: * "o o" e 3: exit status 3, want exit status 0; stdout is not empty; stderr is not empty`},
		{"check_missing", func(t *atf.T) { t.Check(exec.Command("no-such"), atf.Want{}) }, "failed: HERE: no-such: *not found*"},
		{"check_daemon", leavesADaemon, "passed"},
		{"unix_check_low_byte", func(t *atf.T) { t.Check(command("", "", "-1"), atf.Want{Code: 255}) }, "passed"},
		{"unix_check_signal", func(t *atf.T) { t.Check(command("", "", "kill"), atf.Want{Signal: os.Kill}) }, "passed"},
		{"unix_check_killed", func(t *atf.T) { t.Check(command("", "", "kill"), lenient()) }, "failed: HERE: *: signal 9 (killed), want an exit"},
	}
}

func lenient() atf.Want {
	return atf.Want{Code: atf.AnyCode, Stdout: atf.Anything(), Stderr: atf.Anything()}
}

func TestVerdicts(t *testing.T) {
	for _, b := range bodies() {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			if runtime.GOOS == "windows" && strings.HasPrefix(b.name, "unix") {
				t.Skip("Windows has no signals")
			} else if runtime.GOOS == "windows" && strings.HasPrefix(b.name, "signal") {
				b.want = "skipped: This system has no signals"
			}
			entry := reflect.ValueOf(b.run).Pointer()
			_, line := runtime.FuncForPC(entry).FileLine(entry)
			pattern := strings.NewReplacer("HERE", fmt.Sprintf("t_test.go:%d", line), `\*`, ".*").Replace(regexp.QuoteMeta(b.want))
			if got, r := judge(t, b.name); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
				t.Errorf("got %s\nwant %s\nstderr: %.2000s", got, pattern, r.stderr)
			}
		})
	}
}

func TestWhatABodyPrints(t *testing.T) {
	for _, row := range []struct{ name, stdout, stderr string }{
		{"passes", `^t_test.go:\d+: 1\n$`, `^$`},
		{"failed", `false true\n$`, `failed\n$`},
		{"error", `^$`, `^t_test.go:\d+: a\r\n      b\nt_test.go:\d+: c\n`},
		{"panic", `^$`, `(?s)panic: boom.*goroutine .*atf_test\.bodies\.func`},
		{"check_fails", `: running `, `^the command's stdout:\n    o o\nthe command's stderr:\n    e\n`},
	} {
		_, r := judge(t, row.name)
		if !regexp.MustCompile(row.stdout).MatchString(r.stdout) || !regexp.MustCompile(row.stderr).MatchString(r.stderr) {
			t.Errorf("%s: stdout %q, stderr %q", row.name, r.stdout, r.stderr)
		}
	}
}

func TestMatchers(t *testing.T) {
	for _, row := range []struct {
		matcher      atf.Matcher
		output, want string
	}{
		{atf.Equals("a\nb\n"), "a\nb\n", "<nil>"},
		{atf.Equals("a\nb\n"), "a\nb", `line 2 is "b", want "b\n"`},
		{atf.Equals("a\n"), "a\n\n", `line 2 is "\n", want the end`},
		{atf.Equals("a"), "", `line 1 is the end, want "a"`},
		{atf.Contains("b"), "abc", "<nil>"},
		{atf.Contains("x"), "abc", `does not contain "x"`},
		{atf.Matches(`^b$`), "a\nb\nc", "<nil>"},
		{atf.Matches(`^\d`), "a1", "has no match for `^\\d`"},
		{atf.Matches(`a**`), "a", "cannot be matched: error parsing regexp: invalid nested repetition operator: `**`"},
	} {
		if got := fmt.Sprint(row.matcher(row.output)); got != row.want {
			t.Errorf("%q: got %s, want %s", row.output, got, row.want)
		}
	}
}
