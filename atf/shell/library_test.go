package shell

import (
	"cmp"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// A scenario is one run of a test program, and how it must end.
type scenario struct {
	top, body string
	args      string // "t" if empty

	code   int
	result string // without its line feed
	stdout string // without atf-check's announcements
	stderr string // a part of it

	unlikeATF bool // a difference that docs/shell-tests.md lists, or newer than the ATF installed
	needsUnix bool
}

const (
	header      = "Content-Type: application/X-atf-tp; version=\"1\"\n\n"
	checkFailed = "atf-check failed; see the output of the test for details"
	notOK       = "failed: Test case body returned a non-ok exit code, but this is not allowed"
	noFailure   = "failed: Test case was expecting a failure but none were raised"
)

func continued(what string) string {
	return "failed: Test case was expected to " + what + " but it continued execution"
}

var scenarios = []scenario{
	// Endings.
	{body: `echo $#`, result: "passed", stdout: "0\n"},
	{body: `:`, args: "-- t:body", result: "passed"},
	{body: `atf_pass; echo more`, result: "passed"},
	{body: `atf_fail "a  b" '*' %s`, code: 1, result: "failed: a  b * %s"},
	{body: `atf_fail`, code: 1, result: "failed: "},
	{body: "atf_skip 'a\n\tb' é", result: "skipped: a\n\tb é"},
	{body: `return 3`, code: 1, result: notOK},
	{body: `exit 0`},
	{body: `(atf_fail inner); :`, result: "passed"},
	{body: `set -e; false; echo on`, result: "passed", stdout: "on\n"},
	{body: `trap 'echo bye' EXIT; atf_skip x`, result: "skipped: x", stdout: "bye\n"},
	{top: `atf_test_case t`, body: `:`, code: 1, result: "failed: Test case not implemented"},

	// Expectations.
	{body: `atf_expect_fail a b; atf_fail c d`, result: "expected_failure: a b: c d"},
	{body: `atf_expect_fail a; atf_check false`, result: "expected_failure: a: " + checkFailed},
	{body: `atf_expect_fail a; atf_expected_failure b c`, result: "expected_failure: a: b c"},
	{body: `atf_expected_failure b`, result: "expected_failure: : b"},
	{body: `atf_expect_fail a`, code: 1, result: noFailure},
	{body: `atf_expect_fail a; atf_expect_pass; exit 9`, code: 1, result: noFailure},
	{body: `atf_expect_fail a; atf_expect_exit 9 b; exit 9`, code: 1, result: noFailure},
	{body: `atf_expect_fail a; atf_pass`, code: 1, result: "failed: Test case was expecting a failure but got a pass instead"},
	{body: `atf_expect_fail a; false`, code: 1, result: notOK},
	{body: `atf_expect_fail a; atf_skip b`, result: "skipped: b"},
	{body: `atf_expect_skip a; atf_skip b`, result: "skipped: b", unlikeATF: true},
	{body: `atf_expect_skip a; atf_pass`, code: 1, result: continued("be skipped"), unlikeATF: true},
	{body: `atf_expect_pass; atf_expect_pass`, result: "passed"},
	{body: `atf_expect_exit 7 a b; exit 7`, code: 7, result: "expected_exit(7): a b"},
	{body: `atf_expect_exit -1 a; exit 7`, code: 7, result: "expected_exit: a"},
	{body: `atf_expect_signal 9 a b; exit 7`, code: 7, result: "expected_signal(9): a b"},
	{body: `atf_expect_signal -1 a; kill -9 $$`, code: -1, result: "expected_signal: a", needsUnix: true},
	{body: `atf_expect_death a b; exit 7`, code: 7, result: "expected_death: a b"},
	{body: `atf_expect_timeout a b; exit 7`, code: 7, result: "expected_timeout: a b"},
	{body: `atf_expect_exit 0 a`, code: 1, result: continued("exit cleanly")},
	{body: `atf_expect_signal 1 a`, code: 1, result: continued("receive a termination signal")},
	{body: `atf_expect_death a; atf_expect_fail b`, code: 1, result: continued("terminate abruptly")},
	{body: `atf_expect_timeout a`, code: 1, result: continued("hang")},
	{body: `atf_expect_death a; atf_fail b`, code: 128, result: "expected_death: a"},
	{body: `atf_expect_timeout a; atf_pass`, code: 128, result: "expected_timeout: a"},

	// Checks.
	{body: `atf_check -o inline:'a  *\n' echo 'a  *'; atf_check -s exit:3 -x 'exit 3'`, result: "passed"},
	{body: `atf_check echo a; echo more`, code: 1, result: "failed: " + checkFailed, stderr: "Fail: stdout not empty"},
	{body: "atf_check -o inline:'a\\n' cat <<END\na\nEND", result: "passed"},
	{body: `echo a | atf_check -o match:a cat; atf_check true & wait $!`, result: "passed"},
	{body: `export V=0; V=1 atf_check -x 'test "$V" = 1'`, result: "passed"},
	{body: `unset GOMAXPROCS; atf_check -x 'test -z "$GOMAXPROCS"'; export GOMAXPROCS=3; atf_check -x 'test $GOMAXPROCS = 3'`, result: "passed"},
	{body: `$Atf_Check false; echo $?; "$Atf_Check" true; atf_check -o ignore "$Atf_Check" true`, result: "passed", stdout: "1\n"},
	{body: `Atf_Check="echo via"; atf_check a`, result: "passed", stdout: "via a\n"},
	{body: `$Atf_Shell -c 'echo a'`, result: "passed", stdout: "a\n"},
	{body: `x=3; atf_check_equal '$x' 3; atf_check_equal '$((x + 1))' '$(echo 4)'; atf_check_equal '' ''`, result: "passed"},
	{body: "atf_check_equal 'a  b' 'a\nb'; atf_check_equal \"it's (a;b)\" \"it's (a;b)\"", result: "passed"},
	{body: `x=3; atf_check_equal '$x' 'a  b'`, code: 1, result: "failed: $x != a  b (3 != a b)"},
	{body: `atf_check_equal '$1$salt$2' '$1$salt$2'; atf_check_equal 'a $* $#' 'a $* $#'`, result: "passed"},
	{body: `atf_check_equal a '$1'; atf_check_equal '$3' b c`, code: 1, result: "failed: $3 != b (c != b)"},
	// $? is what eval would see, which in FreeBSD's sh is always 0.
	{body: `(exit 3); eval 'seen=$?'; (exit 3); atf_check_equal '$?' $seen; true; atf_check_equal '$?' 3`, code: 1, result: "failed: $? != 3 (0 != 3)"},
	{body: `atf_check_equal abc 'a*'`, code: 1, result: "failed: abc != a* (abc != a*)"},
	{body: `atf_check_equal 'a"' 'a"'; atf_check_equal '"a b"' '"a c"'`, code: 1, result: `failed: "a b" != "a c" ("a b" != "a c")`, unlikeATF: true},
	{body: `x=3; atf_check_not_equal a b; atf_check_not_equal '$x' 3`, code: 1, result: "failed: $x == 3 (3 == 3)", unlikeATF: true},

	// Requirements.
	{body: `atf_require_prog cat`, result: "passed"},
	{body: `atf_require_prog /bin/sh`, result: "passed", needsUnix: true},
	{body: `no_such() { :; }; atf_require_prog no_such`, result: "skipped: The required program no_such could not be found in the PATH"},
	{body: `atf_require_prog /no/such`, result: "skipped: The required program /no/such could not be found"},
	{body: `atf_require_prog a/b`, code: 1, result: "failed: atf_require_prog does not accept relative path names `a/b'"},
	{body: `kldstat() { test "$3" = a; }; atf_require_kmod a; atf_require_kmod b`, result: "skipped: The required kmod b is not loaded", unlikeATF: true},

	// Variables and properties.
	{body: `atf_config_get a.b; atf_config_get a_b d; atf_config_get c 'd  e'`, args: "-va-b=0 -v a-b=$x; t", result: "passed", stdout: "$x;\n$x;\nd e\n"},
	{body: `atf_config_has e && ! atf_config_has srcdir && atf_config_get e d`, args: "-ve= t", result: "passed", stdout: "\n"},
	{body: `atf_config_get a`, args: `-va=b=c\n t`, result: "passed", stdout: "b=c\\n\n", unlikeATF: true},
	{body: `atf_config_get a`, code: 1, stderr: "prog: ERROR: Could not find configuration variable `a'"},
	{body: `atf_config_get a; atf_config_get b '1  2'`, args: "-v a=1 t", result: "passed", stdout: "1\n1 2\n"},
	{body: `x=hi; atf_config_get a '$x'; atf_config_get a '${x}s $(echo b) $1'; atf_config_has a || echo unset`, result: "passed", stdout: "hi\nhis b a\nunset\n"},
	{body: `x='b  c'; atf_config_get a '$x; (d) #e'; atf_config_get a "'\$x'"`, result: "passed", stdout: "b c; (d) #e\n$x\n"},
	{body: `x='b  c'; atf_config_get a '"$x"'`, result: "passed", stdout: "b  c\n", needsUnix: true},
	{body: `HOME=/h; atf_config_get a '~/b'; atf_config_get a 'b\ c'`, result: "passed", stdout: "/h/b\nb c\n", needsUnix: true},
	{body: `atf_config_get a '$(echo >ran)'; test ! -e ran`, args: "-va=1 t", result: "passed", stdout: "1\n"},
	{top: `set -e; t_head() { atf_set a "$(atf_config_get a "it's")"; atf_set b "$(atf_config_get a '"')"; }`, body: `:`, args: "-l", stdout: header + "ident: t\nhas.cleanup: true\na: it's\nb: \"\n", unlikeATF: true},
	{body: `atf_config_get a b c`, code: 1, stderr: "Incorrect number of parameters"},
	{top: `t_head() { atf_set X-a.b 1 '2  3'; }`, body: `atf_get X_a-b; atf_get ident; atf_get has.cleanup; atf_get other`, result: "passed", stdout: "1 2 3\nt\ntrue\n\n"},
	{body: `atf_set a b`, code: 128, stderr: "atf_set called from the test case's body"},
	{body: `cd /; test -f "$(atf_get_srcdir)/$Prog_Name" && test "$Source_Dir" = "$(atf_get_srcdir)" && echo $Test_Case`, result: "passed", stdout: "t\n"},
	{top: `test -f "$(atf_get_srcdir)/prog" || exit 9`, body: `:`, result: "passed"},

	// Cleanup.
	{top: `t_cleanup() { echo ran; }`, body: `:`, args: "t:cleanup", stdout: "ran\n"},
	{top: `t_cleanup() { false; }`, body: `:`, args: "t:cleanup", code: 128, stderr: "cleanup returned a non-ok exit code"},
	{top: `t_cleanup() { atf_fail a; }`, body: `:`, args: "t:cleanup", code: 1, result: "failed: a"},
	{top: `atf_test_case u; u_cleanup() { echo ran; }; atf_init_test_cases() { atf_add_test_case u; }`, body: `:`, args: "u:cleanup"},

	// Listings.
	{
		top: `t_head() { atf_set timeout 3; atf_set descr 'a
			b' '$c "d" *'; atf_set X-empty ''; atf_set X-v "$(atf_config_get v)"; }
			for n in 1 2; do atf_test_case u$n; done
			u2_head() { atf_set X-twice 1; atf_set X-twice "2$(atf_get timeout)"; }
			atf_init_test_cases() { atf_add_test_case u1; atf_add_test_case t; atf_add_test_case u2; }`,
		body: `:`, args: "-lvv=1",
		stdout: header + "ident: u1\n\nident: t\nhas.cleanup: true\ntimeout: 3\ndescr: a b $c \"d\" *\nX-empty: \nX-v: 1\n\n" +
			"ident: u2\nX-twice: 2\nX-twice: 2\n",
	},
	{top: `atf_init_test_cases() { :; }`, body: `:`, args: "-l", stdout: header},

	// Usage.
	{body: `:`, args: "-va=b", code: 1, stderr: "prog: ERROR: Must provide a test case name"},
	{body: `:`, args: "t t", code: 1, stderr: "Cannot provide more than one test case name"},
	{body: `:`, args: "-l t", code: 1, stderr: "Cannot provide test case names with -l"},
	{body: `:`, args: "*", code: 1, stderr: "Unknown test case `*'"},
	{body: `:`, args: "t:other", code: 1, stderr: "Unknown test case part `other'"},
	{body: `:`, args: "-z t", code: 1, stderr: "Unknown option -z."},
	{body: `:`, args: "-s/no/such t", code: 1, stderr: "Cannot find the test program in the source directory `/no/such'"},

	// A program's own main.
	{top: `main() { echo "$2" "$3"; return 4; }`, body: `:`, args: "-va=b t", code: 4, stdout: "-va=b t\n"},
	{top: `main "$@"; exit 9`, body: `atf_skip a`, result: "skipped: a"},

	// Programs that get in the library's way.
	{top: `set -e; atf_config_has a && exit 9; t_head() { atf_config_has c && :; atf_get d; }`, body: `false; atf_config_has e; atf_skip a`, result: "skipped: a", stdout: "\n"},
	{top: `set -e`, body: `atf_check true; atf_check_equal a a; atf_require_prog cat`, result: "passed"},
	{top: `set -euf; IFS=t:`, body: `atf_get x; atf_check true; atf_config_has x || atf_fail a b`, code: 1, result: "failed: a b", stdout: "\n", unlikeATF: true},
	{top: `set -eu; unset IFS; t_head() { atf_set a; }`, body: `atf_expect_pass; atf_get a; atf_check_equal '' ''; atf_skip`, result: "skipped: ", stdout: "\n", unlikeATF: true},
	{top: `set -e; t_head() { atf_config_has a || atf_set b "$(atf_config_get a c)"; }`, body: `:`, args: "-l", stdout: header + "ident: t\nhas.cleanup: true\nb: c\n", unlikeATF: true},
	{body: `:`, args: "-r/no/such/result t", code: 128, stderr: "Cannot create results file", unlikeATF: true, needsUnix: true},
	{body: `IFS=/; atf_check true; atf_check -o inline:'a/b\n' echo a/b`, result: "passed", unlikeATF: true},
	{top: `set -euf; IFS=; t_head() { atf_set a b c; atf_set d e; }`, body: `:`, args: "-l", stdout: header + "ident: t\nhas.cleanup: true\na: b c\nd: e\n", unlikeATF: true},
	{body: `set -C; (atf_skip a); atf_skip b`, result: "skipped: b", unlikeATF: true, needsUnix: true},
	{top: `echo() { exit 9; }; printf() { exit 9; }; print() { exit 9; }; test() { exit 9; }`, body: `atf_require_prog cat; atf_skip a`, result: "skipped: a", unlikeATF: true},
	{top: `atf_fail() { echo own; }`, body: `atf_expect_pass; atf_check_equal a b; atf_fail`, result: "passed", stdout: "own\nown\n"},
	{body: `PATH=/no/such; atf_check -x :; atf_require_prog sort`, result: "skipped: The required program sort could not be found in the PATH"},
	{body: `cd ..; atf_skip a`, args: "-r../result t", result: "skipped: a", unlikeATF: true},
	{body: `set -- -a; getopts a option; echo $option`, result: "passed", stdout: "a\n", unlikeATF: true},
	{body: `atf_skip "$(printf '\377\001\201')"`, result: "skipped: \xff\x01\x81", needsUnix: true},
	{body: `env | grep -c ^__atf_; :`, result: "passed", stdout: "0\n", needsUnix: true},
}

func (s scenario) verify(t *testing.T, start func(script string) *exec.Cmd) {
	t.Helper()
	script := writeScript(t, t.TempDir(), program(s.top, s.body))
	got := invoke(t, start(script), strings.Fields(cmp.Or(s.args, "t"))...)
	stdout := ""
	for line := range strings.Lines(got.stdout) {
		if !strings.HasPrefix(line, "Executing command [") {
			stdout += line
		}
	}
	if s.result != "" {
		s.result += "\n"
	}
	// A listing that writes to stderr is broken.
	noisy := strings.HasPrefix(s.stdout, header) && got.stderr != ""
	if got.code != s.code || got.result != s.result || stdout != s.stdout || !strings.Contains(got.stderr, s.stderr) || noisy {
		t.Errorf("%s\n%s\n got exit %d, result %q, stdout %q, stderr %q\nwant exit %d, result %q, stdout %q, stderr with %q",
			s.top, s.body, got.code, got.result, stdout, got.stderr, s.code, s.result, s.stdout, s.stderr)
	}
}

// verifyAll runs the scenarios that applies accepts.
func verifyAll(t *testing.T, applies func(scenario) bool, start func(t *testing.T, script string) *exec.Cmd) {
	for i, s := range scenarios {
		if applies(s) {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				s.verify(t, func(script string) *exec.Cmd { return start(t, script) })
			})
		}
	}
}
