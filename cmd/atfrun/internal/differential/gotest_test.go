//go:build unix

package differential

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

const fixtures = "cmd/atfrun/internal/differential/testdata/"

func TestGoTestBinary(t *testing.T) {
	s := newSuite(t)
	testenv.Build(t, fixtures+"gotest.test", s.path("g"))
	s.register("gotest", "g")
	s.config = append(s.config, "test_suites.s.word = 'w'")
	// The source tells a failure from a log line. The binary may have been built elsewhere.
	source, err := os.ReadFile("testdata/gotest/fixture_test.go")
	s.must(err)
	s.write("fixture_test.go", string(source), 0o644)

	// Only the hang gets a limit, which on a slow machine the others could reach too.
	hung, _ := s.underAtfrun("--timeout", "2", "g:TestHang")
	s.expect(hung, verdicts{"g:TestHang": "broken: Test case timed out"})
	noHang := []string{"--exclude", "g:TestHang"}
	want := verdicts{
		"g:TestAFirst":      "failed: Test case failed; see its output",
		"g:TestPass":        "passed",
		"g:TestPassAlone":   "passed",
		"g:TestFail":        "failed: fixture_test.go:*: no",
		"g:TestCleanupLogs": "failed: fixture_test.go:*: got 500",
		"g:TestHelperLogs":  "failed: fixture_test.go:*: got 404",
		"g:TestSkip":        "skipped: no disk",
		"g:TestSkipThenLog": "skipped: no network",
		"g:TestSubtests":    "failed: TestSubtests/*: fixture_test.go:*: is odd",
		"g:TestPanic":       "failed: Test case panicked; see its stderr",
		"g:TestExit":        "broken: Premature exit; test case exited with code 0",
		"g:FuzzSeeds":       "failed: FuzzSeeds/seed#1: fixture_test.go:*: is odd",
		"g:FuzzSaved":       "passed",
		"g:Example":         "passed",
		"g:Example_wrong":   "failed: Test case failed; see its output",
	}
	got, details := s.underAtfrun(noHang...)
	s.expect(got, want)
	s.expect(details, map[string]string{
		"g:TestSubtests":   "TestSubtests/*: fixture_test.go:*: is odd",
		"g:TestHelperLogs": "fixture_test.go:*: got 500",
	})

	s.step("before the listing", func(s *suite) {
		for _, text := range []string{"init ", "init", "Test", "TestFake\n"} {
			got := s.with([]string{"MODE=names-itself", s.noise(map[string]string{"set-up": text})}, noHang...)
			s.expect(got, want)
		}
		got := s.with([]string{s.noise(map[string]string{"start": strings.Repeat("x", 3<<20)})}, "g:TestAFirst")
		s.expect(got, verdicts{"g:TestAFirst": want["g:TestAFirst"]})
	})
	s.step("noise", func(s *suite) {
		s.checkNoise(want, []string{
			"Test", "TestFake\n", "Example", "Benchmark", "NAME", "NAME\n", "=== RUN   NAME\n", "--- PASS: NAME (0.00s)\n",
			"--- FAIL: NAME (0.00s)\n", "--- SKIP: NAME (0.00s)\n", "    a_test.go:1: x\n", "PASS\n", "FAIL\n", "\x16x",
		}, noHang...)
	})
	s.step("behind a script", func(s *suite) {
		s.kyuafile = s.kyuafile[:2:2]
		s.script("gotest", "w", `echo TestFake; printf 'init'; exec '`+s.path("g")+`' "$@"`)
		got, _ := s.underAtfrun("--exclude", "w:TestHang")
		wrapped := verdicts{}
		for id, verdict := range withoutReasons(want) {
			wrapped["w"+id[1:]] = verdict
		}
		s.expect(got, wrapped)
	})
	s.step("TestMain", func(s *suite) {
		for _, row := range []struct{ mode, filter, id, want string }{
			{"returns", "g", "g:main", "skipped: no database, so no tests"},
			{"returns-unless-listing", "g:TestFail", "g:TestFail", "skipped: no database"},
			{"hides-stdout", "g", "g:main", "broken: Premature exit; test case exited with code 1"},
			{"own-verbosity", "g:TestPass", "g:TestPass", "passed"},
			{"own-verbosity", "g:TestFail", "g:TestFail", want["g:TestFail"]},
		} {
			got := s.with([]string{"MODE=" + row.mode}, row.filter)
			s.expect(got, verdicts{row.id: row.want})
		}
	})
	s.step("no source beside it", func(s *suite) {
		s.write("fixture_test.go", "", 0o644)
		defer s.write("fixture_test.go", string(source), 0o644)
		got, _ := s.underAtfrun("g:TestCleanupLogs", "g:TestSkipThenLog")
		s.expect(got, verdicts{"g:TestCleanupLogs": want["g:TestCleanupLogs"], "g:TestSkipThenLog": want["g:TestSkipThenLog"]})
	})
	s.step("testdata", func(s *suite) {
		const crasher, content = "testdata/fuzz/FuzzSaved/crasher", "go test fuzz v1\nint(7)\n"
		s.must(os.MkdirAll(filepath.Dir(s.path(crasher)), 0o755))
		s.write(crasher, content, 0o644)
		want := maps.Clone(want)
		want["g:FuzzSaved"] = "failed: FuzzSaved/crasher: fixture_test.go:*: is odd"
		got, _ := s.underAtfrun(noHang...)
		s.expect(got, want)
		if after, err := os.ReadFile(s.path(crasher)); string(after) != content {
			s.Errorf("after the run the crasher holds %q (%v)", after, err)
		}
		if console := s.run(testenv.Atfrun(s.T), "test", "g:TestFail"); strings.Contains(console, "files left") || strings.Contains(console, `\x16`) {
			s.Errorf("the link is shown as a file of the case's, or a frame as its output:\n%s", console)
		}
	})
}

func TestGoPackageWithOnlyBenchmarks(t *testing.T) {
	s := newSuite(t)
	testenv.Build(t, fixtures+"gobench.test", s.path("b"))
	s.register("gotest", "b")
	s.script("gotest", "other", "exit 0")
	got, _ := s.underAtfrun()
	s.expect(got, verdicts{
		"b:main":     "skipped: testing: warning: no tests to run",
		"other:main": "broken: Test program exited with code 0 but did not run the test case",
	})
}
