//go:build unix

package kyua

import (
	"runtime"
	"strings"
	"testing"
)

// These are the places where atfrun means to differ from kyua.
func TestDifferences(t *testing.T) {
	files := sampleSuite()
	files["Faulty"] = preamble + "plain_test_program{name='absent', colour='red'}\nplain_test_program{name='leak'}"
	files["Wrong"] = preamble + "atf_test_program{name='t', timeout='soon'}"
	files["leak"] = "#!/bin/sh\nmkfifo up; sh -c 'echo >up; sleep 30; :' & read line <up"
	files["kyua.db"] = "SQLite format 3\x00"
	b := ours(t, files)
	execEnvs := "execenvs = host\n"
	if runtime.GOOS == "freebsd" {
		execEnvs = "execenvs = host jail\n"
	}
	for _, test := range []struct {
		command string
		want    []string
	}{
		{"kyua --version", []string{"kyua (atfrun) 0.14\nThis is atfrun 1.2.3", "status 0"}},
		{"kyua config", []string{execEnvs, "status 0"}},
		{"kyua -v execenvs=jail config execenvs", []string{"execenvs = jail\n", "status 0"}},
		{"kyua db-exec 'select 1'", []string{"stderr: kyua: E: db-exec is not offered", "status 2"}},
		{"kyua db-migrate", []string{"stderr: kyua: E: db-migrate is not offered", "status 2"}},
		{"kyua report -r kyua.db", []string{"kyua.db is one of kyua's SQLite results files", "status 2"}},
		{"kyua list -k Wrong", []string{"kyua: E: Load of 'Wrong' failed: Wrong:2: Invalid value for property 'timeout'", "status 2"}},
		{"kyua test -k Faulty", []string{
			"absent:main  ->  broken: ", "leak:main  ->  passed  [Ts]\n", "1/2 passed (1 failed)\n",
			`kyua: W: Faulty:2: unknown metadata property "colour"`, "kyua: W: leak:main: killed what it left running: sh -c", "status 1",
		}},
		{"SECRET=hidden kyua test t:pass && kyua report --verbose", []string{"No environment variables recorded\n", "status 0"}},
		{"kyua report-html --force --output=.; ls Kyuafile", []string{"holds the current directory", "Kyuafile\n"}},
		{"HOME=/dev/null kyua test -r r.db t:pass && kyua report -r r.db", []string{"Test cases: 1 total", "status 0"}},
	} {
		got := b.run(test.command)
		for _, want := range test.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s: no %q in:\n%s", test.command, want, got)
			}
		}
	}
}

func TestInterruptedRunIsReportedAsIncomplete(t *testing.T) {
	b := ours(t, map[string]string{
		"Kyuafile": preamble + `plain_test_program{name="a"} plain_test_program{name="hang"} plain_test_program{name="a"}`,
		"a":        "#!/bin/sh\n",
		"hang":     "#!/bin/sh\necho >\"${0%/*}/up\"; exec sleep 30",
	})
	for signal, want := range map[string]string{"TERM": "kyua: E: Interrupted by signal 15.", "KILL": "ended 137"} {
		got := b.run(`rm -f up r.db; mkfifo up; kyua test -r r.db & read line <up; kill -` + signal + ` $!; wait $!
			echo "ended $?"; kyua report -r r.db --results-filter=passed`)
		for _, want := range []string{want, "===> Passed tests\na:main  ->  passed  [Ts]\n===> Incomplete run\n"} {
			if !strings.Contains(got, want) {
				t.Errorf("SIG%s: no %q in:\n%s", signal, want, got)
			}
		}
	}
}
