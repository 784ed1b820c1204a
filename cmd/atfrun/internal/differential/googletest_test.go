//go:build unix

package differential

import (
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// TestGoogleTest is one test because the fixture takes seconds to compile.
func TestGoogleTest(t *testing.T) {
	s := newSuite(t)
	s.compile("googletest", "g.cc", "gtest/gtest.h", "-lgtest", "-pthread")
	s.config = append(s.config, "test_suites.s.word = 'w'")
	want := verdicts{
		"g:AFirst.Fails":              "failed: testdata/g.cc:*: Failed not UTF-8: * <&>]]>",
		"g:Basic.Passes":              "passed",
		"g:Basic.PassesAlone":         "passed",
		"g:Basic.Fails":               "failed: testdata/g.cc:*: Expected equality of these values: 1 2 why",
		"g:Basic.Throws":              `failed: unknown file: C++ exception with description "boom" thrown in the test body.`,
		"g:Basic.Skips":               "skipped: no disk",
		"g:Basic.DISABLED_Fails":      "skipped: Disabled",
		"g:Basic.Exits":               "broken: Premature exit; test case exited with code 0",
		"g:Basic.IsKilled":            "broken: Received signal 9",
		"g:DISABLED_Suite.Fails":      "skipped: Disabled",
		"g:BadSetUp.Test":             "failed: testdata/g.cc:*: Failed set-up",
		"g:BadTearDown.Test":          "failed: testdata/g.cc:*: Failed tear-down",
		"g:ExitDeathTest.Dies":        "passed",
		"g:ExitDeathTest.Lives":       "failed: testdata/g.cc:*: Death test: * failed to die.*",
		"g:Small/Number.IsOdd/0":      "passed",
		"g:Small/Number.IsOdd/1":      "failed: testdata/g.cc:*",
		"g:Typed/std::byte.IsOneByte": "passed",
		"g:Typed/long-int.IsOneByte":  "failed: testdata/g.cc:*",
		"g:T2/int*.X":                 "passed",
		"g:T2/int&.X":                 "failed: testdata/g.cc:*",
		"g:T2/a:b.X":                  "passed",
		"g:T2/a?b.X":                  "failed: testdata/g.cc:*",
	}
	got, details := s.underAtfrun()
	s.expect(got, want)
	s.expect(details, map[string]string{"g:Basic.Fails": "testdata/g.cc:*: Failed second"})

	s.step("no newline before the listing", func(s *suite) {
		got := s.with([]string{s.noise(map[string]string{"start": "init "})})
		s.expect(got, want)
	})
	s.step("noise", func(s *suite) {
		s.checkNoise(want, []string{
			"Fake.\n", "  Test\n", "  # GetParam() = 1", "[ RUN      ] NAME\n", "[       OK ] NAME (0 ms)\n", "[  FAILED  ] NAME (0 ms)\n",
			"[  SKIPPED ] NAME (0 ms)\n", "a.cc:1: Failure\n", "a.cc:1: Skipped\n", "[==========] 1 test from 1 test suite ran.\n", "</testsuites>",
		})
	})
	s.step("variables", func(s *suite) { checkGoogleTestVariables(s, want) })
	s.step("lookalikes", func(s *suite) {
		stdout := s.run(testenv.Atfrun(s.T), "debug", "--config=kyua.conf", `g:T2/int\*.X`)
		if !strings.Contains(stdout, "[ RUN      ] T2/int*.X") || strings.Contains(stdout, "[ RUN      ] T2/int&.X") {
			s.Errorf("it did not run alone:\n%s", stdout)
		}
	})
	s.step("no printer", func(s *suite) {
		got := s.with([]string{"MODE=no-printer"})
		s.expect(got, withoutReasons(want))
	})
	s.step("no file", func(s *suite) {
		got := s.with([]string{"MODE=no-file", s.noise(map[string]string{"start": "init "})}, "--exclude", "g:T2/a:b.X")
		want := maps.Clone(want)
		delete(want, "g:T2/a:b.X")
		s.expect(got, want)
	})
	s.step("a filter of its own", func(s *suite) {
		got := s.with([]string{"MODE=own-filter"})
		s.expect(got, verdicts{"g:AFirst.Fails": "failed: *", "g:Basic.Passes": "passed"})
	})
	s.step("outside the test", func(s *suite) {
		for _, row := range []struct{ mode, id, want string }{
			{"global-skip", "g:Basic.Fails", "skipped: no GPU"},
			{"global-fatal", "g:Basic.Passes", "failed: testdata/g.cc:*: Failed global set-up"},
			{"global-tear-down", "g:Basic.Passes", "failed: testdata/g.cc:*: Failed global tear-down"},
			{"no-status", "g:Basic.Fails", "broken: Failed test case should have reported failure but exited with code 0"},
			{"no-status", "g:BadSetUp.Test", "broken: Failed test case should have reported failure but exited with code 0"},
		} {
			got := s.with([]string{"MODE=" + row.mode}, row.id)
			s.expect(got, verdicts{row.id: row.want})
		}
	})
}

func checkGoogleTestVariables(s *suite, want verdicts) {
	const precious = "--gtest_repeat=0\n"
	s.write("precious", precious, 0o644)
	env := strings.Fields(`GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 GTEST_FILTER=Basic.Passes TESTBRIDGE_TEST_ONLY=Basic.Passes
		GTEST_REPEAT=0 GTEST_BRIEF=1 GTEST_COLOR=yes GTEST_BREAK_ON_FAILURE=1 GTEST_THROW_ON_FAILURE=1 GTEST_CATCH_EXCEPTIONS=0
		GTEST_PRINT_TIME=0 GTEST_DEATH_TEST_STYLE=threadsafe`)
	for _, start := range []string{"GTEST_OUTPUT=xml:", "XML_OUTPUT_FILE=", "TEST_PREMATURE_EXIT_FILE=", "GTEST_SHARD_STATUS_FILE=", "GTEST_FLAGFILE="} {
		env = append(env, start+s.path("precious"))
	}
	got := s.with(env)
	s.expect(got, want)
	if content, err := os.ReadFile(s.path("precious")); string(content) != precious {
		s.Errorf("the file that the variables named holds %q (%v)", content, err)
	}

	// No filter parts this case from a failing one, which some of these orders put first.
	for seed := range 4 {
		got = s.with([]string{"GTEST_FAIL_FAST=1", "TESTBRIDGE_TEST_RUNNER_FAIL_FAST=1", "GTEST_SHUFFLE=1", "GTEST_RANDOM_SEED=" + strconv.Itoa(seed+1)}, "g:T2/a*")
		s.expect(got, verdicts{"g:T2/a:b.X": "passed", "g:T2/a?b.X": "failed: *"})
	}

	got = s.with([]string{"GTEST_ALSO_RUN_DISABLED_TESTS=1"}, "g:Basic.DISABLED_Fails")
	s.expect(got, verdicts{"g:Basic.DISABLED_Fails": "failed: *"})
}
