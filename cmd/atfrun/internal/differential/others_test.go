//go:build unix

package differential

import (
	"os/exec"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestPlain(t *testing.T) {
	s := newSuite(t)
	s.config = append(s.config, "test_suites.s.word = 'a=b c'")
	s.script("plain", "passed", `echo noise >&2; test "$# $TEST_ENV_word" = "0 a=b c"`)
	s.script("plain", "failed", "exit 1")
	s.script("plain", "failed_not_skipped", "exit 77")
	s.script("plain", "broken_signal", "kill -9 $$")
	s.script("plain", "broken_timeout", "sleep 30", "timeout=1")
	s.script("plain", "no_cleanup", "exit 0", "has_cleanup=true")
	s.compare(5, differences{"no_cleanup:main": {"broken: Test case cleanup did not terminate successfully", "passed"}})
}

func TestTAP(t *testing.T) {
	s := newSuite(t)
	same := map[string]string{
		"passed":             `printf '1..2\nok 1\nok 7 - x\n'`,
		"passed_plan_last":   `printf 'ok 1\nnoise\n    not ok 1\n1..1\n'; echo 'not ok 2' >&2`,
		"passed_excused":     `printf '1..3\nnot ok 1 # TODO x\nnot ok 2 # skip\nok 3 # SKIP\n'`,
		"failed":             `printf '1..3\nok 1\nnot ok 2\nnot ok 3\n'`,
		"failed_with_status": `printf '1..1\nnot ok 1\n'; exit 9`,
		"failed_bail_out":    `printf '1..2\nBail out! why\n1..2\n'`,
		"skipped":            `echo '1..0 # SKIP no disk'; exit 3`,
		"skipped_silently":   `echo '1..0 # skip'`,
		"broken_dubious":     `printf '1..1\nok 1\n'; exit 3`,
		"broken_by_a_signal": `printf '1..1\nok 1\n'; kill -9 $$`,
	}
	for name, commands := range same {
		s.script("tap", name, commands)
	}
	s.script("tap", "broken_timeout", "sleep 30", "timeout=1")

	// Where kyua names its temporary file, atfrun names the stream.
	invalid := func(path, detail string) string {
		return "broken: TAP test program yielded invalid data: Load of '" + path + "' failed: " + detail
	}
	both := func(detail string) difference { return difference{invalid("/*", detail), invalid("stdout", detail)} }
	const differs = "Reported plan differs from actual executed tests"
	deliberate := differences{}
	for name, row := range map[string]struct {
		stdout string
		difference
	}{
		"no_plan":         {`ok 1\n`, both("Output did not contain any TAP plan and the program did not bail out")},
		"short":           {`1..2\nok 1\n`, both(differs)},
		"two_plans":       {`1..1\n1..2\n`, both("Found duplicate plan 1..2 (saw 1..1 earlier)")},
		"reversed":        {`3..1\n`, both("Found reversed plan 3..1")},
		"skipped_plan":    {`1..2 # SKIP\n`, both("Skipped plan must be 1..0")},
		"second_hash":     {`1..1\nnot ok 1 - a # b # todo\n`, difference{"passed", "failed: 1 of 1 tests failed"}},
		"inner_bail_out":  {`1..1\n    Bail out!\nok 1\n`, difference{"passed", "failed: Bailed out"}},
		"lower_bail_out":  {`1..1\nok 1\nbail out!\n`, difference{"passed", "failed: Bailed out"}},
		"wrong_number":    {`TAP version 13\n1..1\nok 2\n`, difference{"passed", invalid("stdout", "Test number 2 is outside the plan 1..1")}},
		"bare_ok":         {`1..1\nok\n`, difference{invalid("/*", differs), "passed"}},
		"bare_plan":       {`1..0\n`, difference{invalid("/*", "Found reversed plan 1..0"), "skipped: No reason specified"}},
		"skip_in_name":    {`1..1\nnot ok 1 - skip list\n`, difference{"passed", "failed: 1 of 1 tests failed"}},
		"skip_in_comment": {`1..1 # do not skip\nok 1\n`, difference{invalid("/*", "Skipped plan must be 1..0"), "passed"}},
		"bom":             {`\357\273\2771..1\nok 1\n`, difference{invalid("/*", "Output did not contain any TAP plan *"), "passed"}},
		"skipped_word":    {`1..0 # Skipped: why\n`, difference{"skipped: ped: why", "skipped: why"}},
		"skip_and_fail":   {`1..0 # SKIP why\nnot ok 1\n`, difference{"skipped: why", invalid("stdout", differs)}},
	} {
		s.script("tap", name, "printf '"+row.stdout+"'")
		deliberate[name+":main"] = row.difference
	}
	s.compare(len(same)+1, deliberate)
}

func TestPerlsTestMore(t *testing.T) {
	s := newSuite(t)
	perl := testenv.Peer(t, "perl")
	if exec.Command(perl, "-MTest::More", "-e1").Run() != nil {
		testenv.Missing(t, "Test::More is not installed")
	}
	for name, code := range map[string]string{
		"good": `ok 1; TODO: { local $TODO = "later"; ok 0 } SKIP: { skip "no", 2 }
			subtest none => sub { plan skip_all => "no" }; note "not ok"; done_testing;`,
		"bad":     `is 1, 2, "skip list #3"; subtest outer => sub { ok 1; ok 0, "inner"; done_testing }; ok 1; done_testing;`,
		"skips":   `plan skip_all => "no database";`,
		"bails":   `subtest s => sub { BAIL_OUT "no disk" };`,
		"dies":    `plan tests => 2; ok 1; $! = 7; die;`,
		"nothing": `done_testing;`,
	} {
		s.write(name, "#!"+perl+"\nuse Test::More;\n"+code+"\n", 0o755)
		s.register("tap", name)
	}
	got, details := s.underAtfrun()
	s.expect(got, verdicts{
		"good:main":    "passed",
		"bad:main":     "failed: 2 of 3 tests failed",
		"skips:main":   "skipped: no database",
		"bails:main":   "failed: Bailed out",
		"dies:main":    "broken: *: Reported plan differs from actual executed tests",
		"nothing:main": "broken: Dubious test program*",
	})
	s.expect(details, map[string]string{
		"bad:main":   "not ok 1 - skip list \\#3\nnot ok 2 - outer\n    not ok 2 - inner",
		"bails:main": "Bail out!  no disk",
		"dies:main":  "the plan is 1..2, but 1 ran and the program exited with code 7",
	})
}

func TestBats(t *testing.T) {
	s := newSuite(t)
	bats := testenv.Peer(t, "bats")
	const bad = "@test 'fine' { true; }\n@test 'todo list' { echo 'ok 3'; false; }\n"
	for name, tests := range map[string]string{
		"good":  "@test 'fine' { true; }\n@test 'later' { skip 'not yet'; }\n",
		"bad":   bad,
		"empty": "",
	} {
		s.write(name, "#!/usr/bin/env bats\n"+tests, 0o755)
		s.register("tap", name)
	}
	s.script("tap", "version13", "exec "+bats+" --formatter tap13 "+s.path("bad"))
	got, details := s.underAtfrun()
	s.expect(got, verdicts{
		"good:main":      "passed",
		"bad:main":       "failed: 1 of 2 tests failed",
		"version13:main": "failed: 1 of 2 tests failed",
		"empty:main":     "skipped: No reason specified",
	})
	s.expect(details, map[string]string{"bad:main": "not ok 2 todo list", "version13:main": "not ok 2 todo list"})
}
