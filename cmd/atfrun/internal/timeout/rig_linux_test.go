package timeout

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	testenv.Main(m)
}

// A scenario is run the same way under each program.
type scenario struct {
	// env holds arguments of env, which starts the program.
	env, args []string
	// send is sent to the program once the command has copied a line from stdin to stdout.
	send []syscall.Signal
	// ownWords says that only the presence of output is compared, and not its text.
	ownWords bool
}

func (s scenario) String() string {
	name := strings.Join(slices.Concat(s.env, s.args), " ")
	for _, sig := range s.send {
		name += " +" + signalName(sig)
	}
	return name
}

// A result is what the program's caller sees.
type result struct {
	ending, stdout, stderr string
}

// run also reports whether a process still held stdout when the program had ended.
// Every command that waits does so for stdin, and so ends with the scenario.
func (s scenario) run(t *testing.T, dir string, program ...string) (r result, isLeft bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "env", slices.Concat([]string{"--default-signal"}, s.env, program, s.args)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, feed := pipe(t)
	output, stdout := pipe(t)
	errors, stderr := pipe(t)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	check(t, cmd.Start())
	stdout.Close()
	stderr.Close()
	lines := bufio.NewReader(output)
	if len(s.send) > 0 {
		fmt.Fprintln(feed, "ready")
		r.stdout, _ = lines.ReadString('\n')
		// GNU timeout just exits at a signal that comes before its fork has returned.
		for p, err := proclist.Find(cmd.Process.Pid); err == nil && (p.State == proclist.Running || p.State == proclist.Blocked); p, err = proclist.Find(p.PID) {
			time.Sleep(time.Millisecond)
		}
	}
	for _, sig := range s.send {
		check(t, cmd.Process.Signal(sig))
		if sig == unix.SIGSTOP || sig == unix.SIGTSTP {
			check(t, unix.Waitid(unix.P_PID, cmd.Process.Pid, nil, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil))
		}
	}
	if _ = cmd.Wait(); ctx.Err() != nil {
		t.Errorf("%v did not end", program)
	}
	r.ending = strings.TrimSuffix(cmd.ProcessState.String(), " (core dumped)")
	isLeft = hasWriter(output)
	feed.Close()
	rest, _ := io.ReadAll(lines)
	said, _ := io.ReadAll(errors)
	if r.stdout, r.stderr = r.stdout+string(rest), string(said); s.ownWords {
		r.stdout, r.stderr = fmt.Sprint(r.stdout != ""), fmt.Sprint(r.stderr != "")
	}
	return r, isLeft
}

// hasWriter does not go by the lack of a hang-up alone, since a child that another test
// is just starting holds every pipe for a moment.
func hasWriter(pipe *os.File) bool {
	poll := []unix.PollFd{{Fd: int32(pipe.Fd())}}
	if _, _ = unix.Poll(poll, 0); poll[0].Revents&unix.POLLHUP != 0 {
		return false
	}
	name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", poll[0].Fd))
	outputs, _ := filepath.Glob("/proc/[0-9]*/fd/1")
	return slices.ContainsFunc(outputs, func(path string) bool {
		target, _ := os.Readlink(path)
		return target == name
	})
}

func pipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A rig has the programs, and a directory of commands for them to find.
type rig struct {
	dir, gnu, ours string
	exec           []string
}

func newRig(t *testing.T) rig {
	t.Helper()
	atfrun, dir := testenv.Atfrun(t), t.TempDir()
	r := rig{dir: dir, gnu: testenv.Peer(t, "timeout"), ours: filepath.Join(t.TempDir(), "timeout"), exec: []string{atfrun, "exec", "-q", "-t"}}
	if banner, _ := exec.Command(r.gnu, "--version").Output(); !strings.HasPrefix(string(banner), "timeout (GNU coreutils) 9.1\n") {
		testenv.Missing(t, r.gnu+" is not GNU timeout 9.1, whose treatment of signals atfrun keeps to")
	}
	check(t, os.Symlink(atfrun, r.ours))
	// A child forked now would hold a script open for writing, and so make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	const script = "#!/bin/sh\necho \"$0\" \"$@\"\n"
	for path, text := range map[string]string{
		"greet": script, "good/greet": script, "other/greet": script, "denied/greet": script, "folder/greet/file": "", "empty/file": "",
		"bare/greet": "echo bare \"$0\" \"$@\"\n", "blank/greet": "", "orphaned/greet": "#!/no/such/shell\n", "binary/greet": "\x01\x00\nexit 9\n",
	} {
		mode := os.FileMode(0o755)
		if path == "denied/greet" {
			mode = 0o644
		}
		check(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(path)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, path), []byte(text), mode))
	}
	check(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	check(t, os.Mkdir(filepath.Join(dir, "locked"), 0))
	return r
}

// each runs a parallel subtest for every scenario.
func each(t *testing.T, scenarios []scenario, test func(*testing.T, scenario)) {
	t.Helper()
	t.Logf("%d comparisons", len(scenarios))
	for _, s := range scenarios {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}
