package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/testdata/testenv"
)

const (
	stopped   = `waiting for .*(child|the exit of) (?s:.*)\bstopped by`
	busy      = `running, busy: using \d+% of a processor`
	checkSaid = `stderr so far:\n.*\| cannot connect; next try in 60 s\n`
	goMutex   = `running: TestGetOrLoad/missing(?s:.*)Mutex\).Lock\n.*put \(cache_test.go:24\)\n.*getOrLoad \(cache_test.go:33\)`
	heldPipe  = `reading from a pipe.*whose writing end is held by \d+ \(sleep\)`
	fullFIFO  = `deadlock.*\n.*\(seq\) is writing.* to full FIFO output.*\n.*is waiting for .* \d+ \(seq\)`
	server    = `TCP 127.0.0.1:\d+.*whose other end is held by \d+ \(t_client\)`
	// Where a kernel tells no more, the console has only the kind of wait.
	someLocks = `waiting for a file lock(?s:.*)waiting for a file lock`
	someMutex = `2 threads waiting on a futex`
)

// causes are what the console must say of each hang, on each system.
var causes = []struct{ id, linux, freebsd, netbsd string }{
	{"t_hangs:fifo_deadlock", `deadlock.*(\n.*opening FIFO (requests|replies) to read.*){2}`, `deadlock.*(\n.*opening a FIFO to read.*){2}`, `probably on a FIFO`},
	{"t_hangs:two_locks", `deadlock.*(\n.*file lock.* on (checking|savings).lock, held by.*){2}`, someLocks, someLocks},
	{"t_hangs:full_pipe", fullFIFO, fullFIFO, `seq 1000000.*\n.*writing, probably to a full FIFO`},
	{"t_hangs:daemon_holds_pipe", heldPipe, heldPipe, `reading from a pipe`},
	{"t_hangs:stopped_child", stopped, stopped, stopped},
	{"t_hangs:busy_loop", busy, busy, busy},
	{"t_hangs:hung_check", `at wait_for_database \(t_hangs:\d+\)(?s:.*)` + checkSaid, checkSaid, checkSaid},
	{"cache.test:TestGetOrLoad", goMutex, goMutex, goMutex},
	{"t_bank:main", `deadlock.*\n.*waiting for a mutex held by thread(?s:.*)transfer \(t_bank.c:21\)`, someMutex, someMutex},
	{"t_client:main", server, server, `probably on a socket`},
}

func (m machine) hangs(t *testing.T) {
	dir := copyOf(t, "hangs")
	for _, cause := range causes {
		t.Run(cause.id, func(t *testing.T) {
			t.Parallel()
			want := map[string]string{"linux": cause.linux, "freebsd": cause.freebsd, "netbsd": cause.netbsd}[runtime.GOOS]
			if want == "" {
				t.Skip("the waits of this system are not read")
			}
			switch program, _, _ := strings.Cut(cause.id, ":"); program {
			case "cache.test":
				testenv.Build(t, "examples/hangs/_go/cache.test", filepath.Join(dir, program))
			case "t_bank", "t_client":
				if runtime.GOOS == "linux" {
					testenv.Peer(t, "eu-stack")
				}
				run(t, exec.Command(testenv.Peer(t, "cc"), "-g", "-pthread", "-o", filepath.Join(dir, program), "hangs/"+program+".c"))
			}
			// However slow the machine, an idle case has got to its hang. The scale gives time to get the stacks.
			limits := []string{"--timeout-scale", "5", "--timeout", "10", "--idle-timeout", "0.2"}
			if cause.id == "t_hangs:busy_loop" {
				limits = nil
			}
			cmd := exec.Command(m.atfrun, append([]string{"test", "-c", "none", "-k", dir, "-r", t.TempDir(), cause.id}, limits...)...)
			cmd.Env = append(os.Environ(), "PATH="+m.path, "ATF_SHELL=")
			console, _ := cmd.Output()
			if cmd.ProcessState.ExitCode() != 1 || !regexp.MustCompile(want).Match(console) {
				t.Errorf("want exit status 1 and %#q, got %v:\n%s", want, cmd.ProcessState, console)
			}
		})
	}
	t.Run("leaks", m.underEachShell("hangs", counts{leaks: 1}, "t_leaks"))
}
