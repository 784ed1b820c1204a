//go:build unix

package signals

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	testenv.Main(m)
}

// dumping are the signals that Go's runtime answers with a stack dump.
func dumping() []syscall.Signal { return append(sigaction.Faults(), unix.SIGQUIT, unix.SIGABRT) }

// A run is atfrun with a program that waits to be released.
type run struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	// parent is that of the program, which ends when release is closed.
	parent  int
	release *os.File
}

// startRun takes the name that atfrun is called by, and its arguments.
func startRun(t *testing.T, line string) *run {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	ready, release := filepath.Join(dir, "ready"), filepath.Join(dir, "release")
	check(unix.Mkfifo(ready, 0o600))
	check(unix.Mkfifo(release, 0o600))
	check(os.WriteFile(filepath.Join(dir, "Kyuafile"), []byte(`syntax(2) test_suite("s") plain_test_program{name="p"}`), 0o644))
	syscall.ForkLock.RLock() // or another test's child would keep the script busy
	err := os.WriteFile(filepath.Join(dir, "p"), fmt.Appendf(nil, "#!/bin/sh\nexec <'%s'\necho $PPID >'%s'\nexec cat\n", release, ready), 0o755)
	syscall.ForkLock.RUnlock()
	check(err)

	r := &run{cmd: &exec.Cmd{Path: testenv.Atfrun(t), Args: strings.Fields(line), Dir: dir, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}}
	r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + testenv.Shared(t)}, &r.output, &r.output
	check(r.cmd.Start())
	r.release, err = os.OpenFile(release, os.O_WRONLY, 0)
	check(err)
	t.Cleanup(func() { r.release.Close() })
	pid, err := os.ReadFile(ready)
	check(err)
	_, err = fmt.Sscan(string(pid), &r.parent)
	check(err)
	return r
}

func TestEveryCommandDiesOfASignalInSilence(t *testing.T) {
	for _, line := range []string{"atfrun test", "atfrun debug p:main", "kyua test", "atfrun check ./p", "atf-check ./p"} {
		for _, sig := range slices.Concat(dumping(), []syscall.Signal{unix.SIGUSR1, unix.SIGALRM, unix.SIGXCPU}) {
			t.Run(line+" "+unix.SignalName(sig), func(t *testing.T) {
				t.Parallel()
				r := startRun(t, line)
				_ = r.cmd.Process.Signal(sig)
				_ = r.cmd.Wait()
				if got := r.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != sig || strings.Contains(r.output.String(), "goroutine") {
					t.Errorf("%v, after printing:\n%s", r.cmd.ProcessState, &r.output)
				}
			})
		}
	}
}

func TestASupervisorOutlastsSignals(t *testing.T) {
	for _, line := range []string{"atfrun test", "atfrun exec ./p"} {
		r := startRun(t, line)
		for _, sig := range dumping() {
			if sig != unix.SIGQUIT || line == "atfrun test" { // a stand-in passes it on
				_ = unix.Kill(r.parent, sig)
			}
		}
		r.release.Close()
		if err := r.cmd.Wait(); err != nil || strings.Contains(r.output.String(), "goroutine") {
			t.Errorf("%s: %v, after printing:\n%s", line, err, &r.output)
		}
	}
}
