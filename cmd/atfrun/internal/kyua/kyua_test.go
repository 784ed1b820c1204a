//go:build unix

package kyua

import (
	"os/signal"
	"runtime"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/report"
)

// These are the places where atfrun means to differ from kyua.
func TestDifferences(t *testing.T) {
	files := sampleSuite()
	files["Faulty"] = preamble + "plain_test_program{name='absent', colour='red'}\nplain_test_program{name='leak'}"
	files["Wrong"] = preamble + "atf_test_program{name='t', timeout='soon'}"
	files["leak"] = "#!/bin/sh\nmkfifo up; sh -c 'echo >up; sleep 30; :' & read line <up"
	files["kyua.db"] = "SQLite format 3\x00"
	b := ours(t, files)
	execEnvs, closing := "execenvs = host\n", "1/2 passed (1 failed)\n"
	if runtime.GOOS == "freebsd" {
		execEnvs, closing = "execenvs = host jail\n", "1/2 passed (1 broken, 0 failed, 0 skipped)\n"
	}
	for _, test := range []struct {
		command string
		want    []string
	}{
		{"kyua --version", []string{"kyua (atfrun) 0.14\nThis is atfrun 1.2.3", "status 0"}},
		{"kyua about license", []string{"No license has been chosen", "status 0"}},
		{"kyua about authors", []string{"ATF and Kyua", "status 0"}},
		{"kyua config", []string{execEnvs, "status 0"}},
		{"kyua -v execenvs=jail config execenvs", []string{"execenvs = jail\n", "status 0"}},
		{"kyua db-exec 'select 1'", []string{"stderr: kyua: E: db-exec is not offered", "status 2"}},
		{"kyua db-migrate", []string{"stderr: kyua: E: db-migrate is not offered", "status 2"}},
		{"kyua report -r kyua.db", []string{"kyua.db is one of kyua's SQLite results files", "status 2"}},
		{"kyua list -k Wrong", []string{"kyua: E: Load of 'Wrong' failed: Wrong:2: Invalid value for property 'timeout'", "status 2"}},
		{"kyua test -k Faulty", []string{
			"absent:main  ->  broken: ", "leak:main  ->  passed  [Ts]\n", closing,
			`kyua: W: Faulty:2: unknown metadata property "colour"`, "kyua: W: leak:main: killed what it left running: sh -c", "status 1",
		}},
		{"SECRET=hidden kyua test t:pass && kyua report --verbose", []string{"No environment variables recorded\n", "status 0"}},
		{"kyua report-html --force --output=.; ls Kyuafile", []string{"holds the current directory", "Kyuafile\n"}},
		{"TMPDIR=$PWD HOME=/dev/null kyua test -r r.db t:pass && kyua report -r r.db", []string{"Test cases: 1 total", "status 0"}},
	} {
		b.expect(test.command, test.want...)
	}
}

func TestListRefusesAMissingProgram(t *testing.T) {
	b := ours(t, map[string]string{"Kyuafile": preamble + `plain_test_program{name="p"} plain_test_program{name="gone"}`, "p": "#!/bin/sh\n"})
	for _, command := range []string{"kyua list", "kyua list -v p"} {
		b.expect(command, "^stderr: kyua: E: Load of 'Kyuafile' failed: Non-existent test program 'gone'.\nstatus 2")
	}
}

func TestClosingLine(t *testing.T) {
	summary := report.Summary{Passed: 16, ExpectedFailures: 8, Skipped: 4, Failed: 2, Broken: 1}
	for system, want := range map[string]string{
		"linux":   "28/31 passed (3 failed)",
		"netbsd":  "28/31 passed (3 failed)",
		"freebsd": "24/31 passed (1 broken, 2 failed, 4 skipped)",
	} {
		if got := closingLine(summary, system); got != want {
			t.Errorf("%s: got %q, want %q", system, got, want)
		}
	}
}

// waitingSuite has a case that says when it is up, and passes once it is told to.
func waitingSuite() map[string]string {
	return map[string]string{
		"Kyuafile": preamble + `plain_test_program{name="wait", timeout=60}`,
		"wait":     "#!/bin/sh\ncd \"${0%/*}\"; echo >up; read line <go",
	}
}

func TestInterruptsAgreeWithKyua(t *testing.T) {
	for name, newBench := range map[string]func(*testing.T, map[string]string) bench{"atfrun": ours, "kyua": debians} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, waitingSuite())
			for _, command := range []string{"test", "debug wait:main"} {
				for _, test := range []struct{ signal, status string }{{"2", "2"}, {"15", "143"}, {"1", "129"}} {
					if test.signal == "1" && signal.Ignored(syscall.SIGHUP) {
						continue // the tests run under nohup
					}
					b.expect(`rm -f up go; mkfifo up go; kyua `+command+` >out 2>err & read line <up; kill -`+test.signal+` $!; wait $!; echo $?; cat err`,
						"^"+test.status+"\n[-- Signal caught; please wait for cleanup --]\nkyua: E: Interrupted by signal "+test.signal+".\n")
				}
			}
		})
	}
}

// Here kyua stops, which is not what nohup is for.
func TestRunOutlivesAHangupUnderNohup(t *testing.T) {
	ours(t, waitingSuite()).expect(`mkfifo up go; nohup kyua test & read line <up; kill -HUP $!; echo >go; wait $!`, "wait:main  ->  passed", "status 0")
}

func TestInterruptedRunIsReportedAsIncomplete(t *testing.T) {
	b := ours(t, map[string]string{
		"Kyuafile": preamble + `plain_test_program{name="a"} plain_test_program{name="hang"} plain_test_program{name="a"}`,
		"a":        "#!/bin/sh\n",
		"hang":     "#!/bin/sh\necho >\"${0%/*}/up\"; exec sleep 30",
	})
	for signal, want := range map[string]string{"TERM": "kyua: E: Interrupted by signal 15.", "KILL": "ended 137"} {
		for _, results := range []string{"-r r.db", ""} {
			b.expect(`rm -f up r.db; mkfifo up; kyua test `+results+` & read line <up; kill -`+signal+` $!; wait $!
				echo "ended $?"; kyua report `+results+` --results-filter=passed`,
				want, "===> Passed tests\na:main  ->  passed  [Ts]\n===> Incomplete run\n")
		}
	}
}
