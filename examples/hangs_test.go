package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// causes are what the console must say of each hang, and on which systems it can.
var causes = []struct{ id, systems, want string }{
	{"t_hangs:fifo_deadlock", "linux", `deadlock.*\n.*opening FIFO (requests|replies) to read.*\n.*opening FIFO (requests|replies) to read`},
	{"t_hangs:two_locks", "linux", `deadlock.*\n.*file lock.* on (checking|savings).lock, held by.*\n.*file lock.* on (checking|savings).lock, held by`},
	{"t_hangs:full_pipe", "linux", `deadlock.*\n.*\(seq\) is writing to full FIFO output.*\n.*is waiting for child \d+ \(seq\)`},
	{"t_hangs:daemon_holds_pipe", "linux", `reading from a pipe.*whose writing end is held by \d+ \(sleep\)`},
	{"t_hangs:stopped_child", "linux", `waiting for child (?s:.*)\bstopped\b`},
	{"t_hangs:busy_loop", "linux", `running.*% of a processor`},
	{"t_hangs:hung_check", "linux", `t_hangs:\d+(?s:.*)\| cannot connect; next try in 60 s\n`},
	{"cache.test:TestGetOrLoad", "linux", `running: TestGetOrLoad/missing(?s:.*)Mutex\).Lock\n.*put \(cache_test.go:24\)\n.*getOrLoad \(cache_test.go:33\)`},
	{"t_bank:main", "linux", `deadlock.*\n.*waiting for a mutex held by thread(?s:.*)transfer \(t_bank.c:21\)`},
	{"t_client:main", "linux", `reading from TCP 127.0.0.1:\d+.*whose other end is held by \d+ \(t_client\)`},
}

func (m machine) hangs(t *testing.T) {
	dir := copyOf(t, "hangs")
	for _, cause := range causes {
		t.Run(cause.id, func(t *testing.T) {
			t.Parallel()
			if !slices.Contains(strings.Fields(cause.systems), runtime.GOOS) {
				t.Skip("this kernel does not tell the cause")
			}
			switch program, _, _ := strings.Cut(cause.id, ":"); program {
			case "cache.test":
				testenv.Build(t, "examples/hangs/_go/cache.test", filepath.Join(dir, program))
			case "t_bank":
				testenv.Peer(t, "eu-stack")
				fallthrough
			case "t_client":
				run(t, exec.Command(testenv.Peer(t, "cc"), "-g", "-pthread", "-o", filepath.Join(dir, program), "hangs/"+program+".c"))
			}
			// However slow the machine, an idle case has got to its hang.
			limits := []string{"--timeout", "50", "--idle-timeout", "1"}
			if cause.id == "t_hangs:busy_loop" {
				limits = nil
			}
			cmd := exec.Command(m.atfrun, append([]string{"test", "-c", "none", "-k", dir, "-r", t.TempDir(), cause.id}, limits...)...)
			cmd.Env = append(os.Environ(), "PATH="+m.path, "ATF_SHELL=")
			console, _ := cmd.Output()
			if cmd.ProcessState.ExitCode() != 1 || !regexp.MustCompile(cause.want).Match(console) {
				t.Errorf("want exit status 1 and %#q, got %v:\n%s", cause.want, cmd.ProcessState, console)
			}
		})
	}
	t.Run("leaks", m.underEachShell("hangs", counts{leaks: 1}, "t_leaks"))
}
