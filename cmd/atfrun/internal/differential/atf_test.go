//go:build unix

package differential

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestVerdictTableInC(t *testing.T) {
	s := newSuite(t)
	s.compile("atf", "t_table.c", "atf-c.h", "-latf-c")
	s.compare(34, nil)
}

func TestCxx(t *testing.T) {
	s := newSuite(t)
	s.compile("atf", "t_cxx.cc", "atf-c++.hpp", "-latf-c++", "-latf-c")
	s.config = append(s.config, "test_suites.s.word = 'two words'")
	s.compare(8, nil)
}

// kyua runs the script with ATF's own library, and atfrun with the built-in one.
func TestShell(t *testing.T) {
	s := newSuite(t)
	testenv.Peer(t, "atf-sh")
	testenv.Peer(t, "perl")
	s.copy("atf", "t_shell")
	s.config = append(s.config, "test_suites.s['a-word'] = 'two words'", "test_suites.other.hidden = 1")
	s.compare(13, nil)
}

func TestGo(t *testing.T) {
	s := newSuite(t)
	testenv.Build(t, "cmd/atfrun/internal/differential/testdata/t_go", s.path("t_go"))
	s.register("atf", "t_go")
	s.config = append(s.config, "test_suites.s.word = 'a=b c'")

	// Named without a suite file it is known by its content, stripped as it is.
	s.must(os.Link(s.path("t_go"), s.path("loose")))
	if loose, _ := s.underAtfrun("./loose:passed_check"); loose["./loose:passed_check"] != "passed" {
		t.Errorf("run by name: %q", loose)
	}
	s.compare(13, nil)
}

func TestIsolation(t *testing.T) {
	s := newSuite(t)
	s.compile("atf", "t_isolation.c", "atf-c.h", "-latf-c")
	s.script("plain", "passed_not_told_of_atf", `test -z "${__RUNNING_INSIDE_ATF_RUN+set}"`)
	s.compare(8, differences{"t_isolation:input": {"skipped: inherited", "skipped: null"}})
}

const header = `Content-Type: application/X-atf-tp; version="1"\n\n`

// speaker adds a program that speaks the protocol itself, to say what no library
// would. Its one case, c, has the properties and writes the result.
func (s *suite) speaker(name, properties, result string, defaults ...string) {
	s.script("atf", name, fmt.Sprintf(`for arg; do
	case $arg in
	-l) printf '%sident: c\n%s' ;;
	-r*) printf '%s' >"${arg#-r}" ;;
	esac
done`, header, properties, result), defaults...)
}

func TestResultFiles(t *testing.T) {
	s := newSuite(t)
	results := []string{
		``, `passed`, `\n`, `passed\n\n`, `a\nb\nc`, `passed: r\n`, `passed\r\n`, `Passed\n`, `what: r\n`, `broken:  r\n`,
		`broken\n`, `failed:r\n`, `skipped: \n`, `expected_death(1): r\n`, `expected_exit\n`, `expected_signal(): r\n`,
		`expected_exit(0x0): r\n`, `expected_exit(0)\n`, `expected_exit(99999999999): r\n`,
	}
	for i, result := range results {
		s.speaker(fmt.Sprint("broken_", i), "", result)
	}
	s.speaker("failed_minus_one", "", `expected_exit(-1): r\n`)
	s.speaker("expected_failure_no_reason", "", `expected_exit(+0): \n`)
	s.speaker("skipped_untrimmed", "", `skipped: \t r\n`)
	s.speaker("cut_short", "", `expected_exit(0\n`)
	s.compare(len(results)+3, differences{
		"cut_short:c": {"expected_failure", "broken: Invalid integer argument '0' to 'expected_exit' test case result"},
	})
}

func TestListings(t *testing.T) {
	s := newSuite(t)
	listings := []string{
		``, `hello\n`, strings.TrimSuffix(header, `\n`) + `x\n`, header, header + `ident: a`, header + `descr: x\n`,
		header + `ident: \n`, header + `ident: a\ndescr:\n`, header + `ident: a\n\n\n`, header + `ident: a\nident: b\n`,
		header + `ident: a\ndescr: x\ndescr: y\n`, header + `ident: a\ntimeout: x\n`, header + `ident: a\nhas.cleanup: 1\n`,
		header + `ident: a\nrequire.user: x\n`, header + `ident: a\nrequire.progs: a/b\n`, header + `ident: a\nrequire.memory: 1GB\n`,
		strings.ReplaceAll(header+`ident: a\n`, `\n`, `\r\n`),
	}
	for i, listing := range listings {
		s.script("atf", fmt.Sprint("broken_", i), "printf '"+listing+"'")
	}
	good := "printf '" + header + `ident: a\n'; `
	s.script("atf", "broken_exit", good+"exit 1")
	s.script("atf", "broken_signal", good+"kill -9 $$")
	s.script("atf", "broken_stderr", good+"echo noise >&2")
	s.speaker("passed_twice_listed", `\nident: c\nrequire.config: absent\n`, `passed\n`)
	s.speaker("passed_last_line_dropped", `\nident: d`, `passed\n`)
	s.speaker("passed_custom", `X-a: 1\ndescr: \n\n`, `passed\n`)

	deliberate := differences{}
	for name, property := range map[string]string{
		"unknown": "require.gpu: 1", "obsolete": "use.fs: true", "newer": "is.exclusive: true", "disk": "require.diskspace: 1", "no": "has.cleanup: no",
	} {
		s.speaker(name, property+`\n`, `passed\n`)
		deliberate[name+":__test_cases_list__"] = difference{"broken: * property *", ""}
		deliberate[name+":c"] = difference{"", "passed"}
	}
	s.compare(len(listings)+6, deliberate)
}

func TestProgramsThatCannotStart(t *testing.T) {
	s := newSuite(t)
	deliberate := differences{}
	for _, row := range []struct {
		name, content string
		mode          os.FileMode
		reason, cause string
	}{
		{"mode", "#!/bin/sh\n", 0o644, "Permission denied to run test program", "it has no execute bit *"},
		{"interpreter", "#!/no/such/sh\n", 0o755, "Cannot find test program", "its interpreter /no/such/sh does not exist"},
		{"crlf", "#!/bin/sh\r\n", 0o755, "Cannot find test program", "the script has CRLF line ends *"},
		{"text", "exit 0\n", 0o755, "Invalid test program format", "it is text with no #! line"},
	} {
		ours := "broken: " + row.reason + ": " + row.cause
		for _, kind := range []string{"atf", "plain"} {
			s.write(kind+row.name, row.content, row.mode)
			s.register(kind, kind+row.name)
		}
		deliberate["atf"+row.name+":__test_cases_list__"] = difference{"broken: " + row.reason, ours}
		deliberate["plain"+row.name+":main"] = difference{"broken: Received signal 6", ours}
	}
	s.compare(0, deliberate)
}

// There is no atf-run to compare with, so this only shows that the real library
// takes that dialect's arguments and that its rules apply.
func TestAtffileDialect(t *testing.T) {
	s := newSuite(t)
	s.compile("atf", "t_table.c", "atf-c.h", "-latf-c")
	s.write("Atffile", "Content-Type: application/X-atf-atffile; version=\"1\"\n\nprop: test-suite = s\ntp: t_table\n", 0o644)
	want := verdicts{
		"t_table:passed_same_directory": "passed",
		"t_table:broken_cleanup_exit":   "passed",
		"t_table:broken_failed_exit_2":  "failed: r",
		"t_table:broken_timeout":        "broken: Test case timed out after 1 second",
		"t_table:broken_passed_signal":  "broken: Test program received signal 9 and created a bogus results file",
	}
	got, _ := s.underAtfrun(append([]string{"-k", "Atffile"}, slices.Collect(maps.Keys(want))...)...)
	s.expect(got, want)
}
