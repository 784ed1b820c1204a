//go:build unix

package explain

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/stacks"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestMain(m *testing.M) {
	killtree.Init()
	testenv.Main(m)
}

// A rig runs atfrun in a directory of its own.
type rig struct {
	*testing.T
	dir string
	env []string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	dir := t.TempDir()
	return &rig{t, dir, append(os.Environ(), "HOME="+dir, "ATFRUN_STORE="+dir+"/store", "ATF_SHELL=", "READY="+dir+"/ready")}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) check(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(name, text string) {
	syscall.ForkLock.RLock() // a child forked now would keep the file busy
	defer syscall.ForkLock.RUnlock()
	r.check(os.WriteFile(r.path(name), []byte(text), 0o755))
}

func (r *rig) addShellProgram() {
	text, err := os.ReadFile("testdata/t_shell")
	r.check(err)
	r.write("t_shell", string(text))
}

func (r *rig) addGoProgram() { testenv.Build(r, "internal/explain/testdata/bank.test", r.path("bank")) }

func (r *rig) addCProgram() {
	if printed, err := exec.Command(testenv.Peer(r, "cc"), "-g", "-pthread", "-o", r.path("mutex"), "testdata/mutex.c").CombinedOutput(); err != nil {
		r.Fatalf("%v: %s", err, printed)
	}
}

// fakeDebuggers hides the real ones behind scripts that leave the file "debugged".
func (r *rig) fakeDebuggers(code string) {
	for _, debugger := range stacks.Debuggers() {
		r.write(debugger.Name, "#!/bin/sh\necho $$ >>"+r.path("debugged")+"\n"+code)
	}
	r.env = append(r.env, "PATH="+r.dir+":"+os.Getenv("PATH"))
}

func (r *rig) start(args ...string) (cmd *exec.Cmd, wait func() string) {
	var printed bytes.Buffer
	cmd = exec.Command(testenv.Atfrun(r), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.dir, r.env, &printed, &printed
	r.check(cmd.Start())
	return cmd, func() string {
		_ = cmd.Wait() // the tests read what it printed
		return printed.String()
	}
}

func (r *rig) run(args ...string) string {
	_, wait := r.start(args...)
	return wait()
}

// hang runs a command until its tree is idle, which on a busy machine it is only once it is stuck.
func (r *rig) hang(command string, args ...string) string {
	return r.run(slices.Concat([]string{command, "--idle-timeout", "1s"}, args)...)
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(r.path(name))
	return err == nil
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting for " + what)
		}
	}
}

// want checks for lines that follow each other, each after any margin.
func (r *rig) want(printed string, lines ...string) {
	r.Helper()
	for i := range lines {
		lines[i] = regexp.QuoteMeta(lines[i])
	}
	if pattern := strings.Join(lines, `\n[ │|]*`); !regexp.MustCompile(pattern).MatchString(printed) {
		r.Errorf("no %s in:\n%s", pattern, printed)
	}
}

func (r *rig) refuse(printed, text string) {
	if r.Helper(); strings.Contains(printed, text) {
		r.Errorf("%q is in:\n%s", text, printed)
	}
}

func (r *rig) needsMemory() {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		r.Skip("a process's memory is read only on Linux, on amd64 and arm64")
	}
}

func (r *rig) wantGoMutex(printed string) {
	r.Helper()
	r.want(printed, "goroutine in sync.(*Mutex).Lock", "at bank.(*account).take (bank_test.go:14)", "at bank.TestMutex.func3 (bank_test.go:31)",
		"3 goroutines in a receive from a channel", "at bank.TestMutex.func2 (bank_test.go:26)")
	r.refuse(printed, "runtime.gopark")
}

func TestAGoMutex(t *testing.T) {
	r := newRig(t)
	r.addGoProgram()
	r.fakeDebuggers("")
	printed := r.hang("test", "--interface", "gotest", "bank:TestMutex")
	r.wantGoMutex(printed)
	r.want(printed, "running: TestMutex/twice", "")
	for _, format := range []string{"junit", "html", "json"} {
		stored := r.run("report", "--format", format, "--output", "-")
		for _, text := range []string{"TestMutex/twice", "testdata/bank/bank_test.go", "runtime.gopark"} {
			r.want(stored, text)
		}
	}
	r.wantGoMutex(r.hang("debug", "--interface", "gotest", "bank:TestMutex"))
	r.refuse(r.hang("test", "--no-stacks", "--interface", "gotest", "bank:TestMutex"), "goroutine")
	if r.exists("debugged") {
		t.Error("a debugger was run")
	}
}

func TestAGoProgramThatIsNotTheCommand(t *testing.T) {
	r := newRig(t)
	r.needsMemory()
	r.addGoProgram()
	const pipeline = "./bank -test.run=Mutex 2>&1 | cat"
	r.wantGoMutex(r.hang("exec", "--", "sh", "-c", pipeline))
	r.refuse(r.hang("exec", "--no-stacks", "--", "sh", "-c", pipeline), "goroutine")
}

func TestAGoProgramWhoseMemoryCannotBeReadPrintsItsGoroutines(t *testing.T) {
	r := newRig(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("it needs a system that runs programs of another architecture")
	}
	testenv.Slow(t)
	build := exec.Command(testenv.Peer(t, "go"), "test", "-c", "-o", r.path("bank"), "./testdata/bank")
	build.Env = append(os.Environ(), "GOARCH=386", "CGO_ENABLED=0")
	r.check(build.Run())
	if err := exec.Command(r.path("bank"), "-test.list=.").Run(); err != nil {
		t.Skip("this kernel runs no 32-bit program: ", err)
	}
	r.wantGoMutex(r.hang("test", "--interface", "gotest", "bank:TestMutex"))
	// It must live to get its SIGTERM.
	r.want(r.hang("test", "--grace", "1s", "--interface", "gotest", "bank:TestMutex"), "no stack: "+stacks.ErrUnknownLayout.Error())
}

func TestSIGTERMShowsABusyLoopAndStillReachesTheWholeCommand(t *testing.T) {
	r := newRig(t)
	r.needsMemory()
	r.addGoProgram()
	// The trap ends only if the child, which is not signalled, runs again.
	cmd, wait := r.start("exec", "--", "sh", "-c", `trap 'kill $!; wait; exit 7' TERM; ./bank -test.run=Busy & wait`)
	r.await("the loop", func() bool { return r.exists("ready") })
	r.check(cmd.Process.Signal(syscall.SIGTERM))
	r.want(wait(), "at bank.TestBusy (bank_test.go:37)")
	if code := cmd.ProcessState.ExitCode(); code != 7 {
		t.Errorf("it exited with %d, want the command's 7", code)
	}
}

func TestAHungCheck(t *testing.T) {
	for _, shell := range []string{"sh", "bash"} {
		t.Run(shell, func(t *testing.T) {
			r := newRig(t)
			if shell == "bash" {
				r.needsMemory()
			}
			r.env = append(r.env, "ATF_SHELL="+testenv.Peer(t, shell))
			r.addShellProgram()
			for _, command := range []string{"test", "debug"} {
				printed := r.hang(command, "--interface", "atf", "t_shell:check")
				r.want(printed, "the check's stdout so far:", "<con>necting", "the check's stderr so far:", "waiting")
				if shell == "bash" {
					r.want(printed, `shell in atf_check -e ignore sh -c 'echo "<con>"necting; echo wait"ing" >&2; sleep 120'`,
						"at await_server (t_shell:5)", "at check_body (t_shell:14)")
				}
			}
			r.want(r.run("report", "--format", "junit", "--output", "-"), "&lt;con&gt;necting")
		})
	}
}

func TestBashIsReadWithoutRunningOn(t *testing.T) {
	r := newRig(t)
	r.needsMemory()
	testenv.Peer(t, "bash")
	r.addShellProgram()
	printed := r.hang("test", "--interface", "atf", "t_shell:substitution", "-v", "at="+r.path("ran"))
	r.want(printed, "shell in sleep 120", "at nap (t_shell:10)", "at substitution_body (t_shell:20)")
	if strings.Count(printed, "  at ") != strings.Count(printed, " (t_shell:") {
		t.Errorf("a frame of the library is shown:\n%s", printed)
	}
	if r.exists("ran") {
		t.Error("the shell ran on")
	}
	r.write("script", "f() {\n\tsleep 120\n}\nf\n")
	r.want(r.hang("exec", "--", "bash", "script"), "shell in sleep 120", "at f (script:2)", "at script:4")
}

func TestADaemonRunsAgainForTheCleanup(t *testing.T) {
	r := newRig(t)
	testenv.Peer(t, "perl")
	r.addShellProgram()
	r.want(r.hang("test", "--interface", "atf", "t_shell:daemon"), "| the daemon runs")
}

func TestEachDebuggerShowsTheUsersLineAndDoesNotLetItRunOn(t *testing.T) {
	r := newRig(t)
	r.addCProgram()
	if scope, _ := os.ReadFile(yamaScope); os.Geteuid() != 0 && len(scope) > 0 && scope[0] != '0' {
		t.Skip("Yama lets no debugger attach")
	}
	for _, debugger := range stacks.Debuggers() {
		t.Run(debugger.Name, func(t *testing.T) {
			r := &rig{T: t, dir: r.dir}
			if _, err := exec.LookPath(debugger.Name); err != nil && runtime.GOOS != "linux" {
				t.Skip(err)
			}
			path := testenv.Peer(t, debugger.Name)
			beats := func() int {
				data, _ := os.ReadFile(r.path(debugger.Name))
				return len(data)
			}
			tree, err := killtree.Start(exec.Command(r.path("mutex"), r.path(debugger.Name)), killtree.Auto)
			r.check(err)
			defer tree.Close()
			r.await("the program", func() bool { return beats() > 200 })
			r.check(tree.Pause())
			process, err := proclist.Find(tree.PID())
			r.check(err)
			before := beats()

			tools := Tools{Clock: &treewatch.Clock{}, Scale: func(limit time.Duration) time.Duration { return 10 * limit }}
			printed, err := runDebugger(context.Background(), tools, path, debugger, process.PID)
			r.check(err)
			if !slices.ContainsFunc(debugger.Parse(printed), func(s model.Stack) bool {
				f := s.Frames[max(0, slices.IndexFunc(s.Frames, func(f model.Frame) bool { return f.Own }))]
				return strings.Contains(s.In, "mutex_lock") && f.Function == "withdraw" && filepath.Base(f.File) == "mutex.c" && f.Line == 9
			}) {
				t.Errorf("no lock by withdraw in %+v, from:\n%s", debugger.Parse(printed), printed)
			}
			want := map[bool]proclist.State{false: proclist.Stopped, true: proclist.Zombie}[debuggerKills]
			r.await("it to be "+want.String(), func() bool { return stateOf(process.ID) == want })
			if after := beats(); after != before {
				t.Errorf("it ran on, from %d beats to %d", before, after)
			}
			if !debuggerKills {
				r.check(tree.Resume())
				r.await("it to run again", func() bool { return beats() > before })
			}
		})
	}
}

func TestWhenADebuggerIsRun(t *testing.T) {
	r := newRig(t)
	r.addCProgram()
	r.addShellProgram()
	r.write("t_expected", "#!/usr/bin/env atf-sh\natf_test_case a\na_body() { atf_expect_timeout why; "+r.path("mutex")+"; }\n"+
		"atf_init_test_cases() { atf_add_test_case a; }\n")
	r.fakeDebuggers("echo cannot attach; exit 1")
	r.hang("test", "--no-stacks", "--interface", "plain", "mutex")
	r.hang("exec", "--", "sleep", "120")
	r.run("test", "--timeout", "5s", "--interface", "atf", "t_expected")
	r.want(r.run("test", "--interface", "atf", "t_shell:core"), "signal 6")
	if r.exists("debugged") {
		t.Fatal("a debugger was run")
	}
	printed := r.hang("test", "--interface", "plain", "mutex")
	if r.want(printed, "no stack: eu-stack"); !r.exists("debugged") {
		t.Error("no debugger was run")
	}
}

func TestADebuggerThatHangsIsEnded(t *testing.T) {
	r := newRig(t)
	if debuggerKills {
		t.Skip("here no debugger is run on a command that is still to get its SIGTERM")
	}
	r.addCProgram()
	r.fakeDebuggers("sleep 120; touch " + r.path("finished"))
	cmd, wait := r.start("exec", "--", "./mutex", "ready")
	r.await("the program", func() bool { return r.exists("ready") })
	r.check(cmd.Process.Signal(syscall.SIGTERM))
	r.want(wait(), "no stack: there was not enough time for a debugger")
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGTERM || r.exists("finished") {
		t.Errorf("it ended with %v; the debugger finished: %v", cmd.ProcessState, r.exists("finished"))
	}
}

func TestAVariablesValueIsNotStoredWithItsProcess(t *testing.T) {
	r := newRig(t)
	r.write("t_secret", `#!/usr/bin/env atf-sh
atf_test_case hang cleanup
hang_body() { sleep 120; }
hang_cleanup() { :; }
atf_test_case leak
leak_body() { (sleep 120; :) & }
atf_init_test_cases() { atf_add_test_case hang; atf_add_test_case leak; }
`)
	r.hang("test", "--interface", "atf", "t_secret", "-v", "token=hunter2", "-r", "run")
	stored, err := os.ReadFile(r.path("run/journal.jsonl"))
	r.check(err)
	r.want(string(stored), `"-vtoken=..."`)
	r.refuse(string(stored), "hunter2")
}

func TestATreeThatGrowsIsPausedForTheUsersCommand(t *testing.T) {
	r := newRig(t)
	r.write("state", "#!/bin/sh\nps -o stat= -p $1 | sed 's/^ */state /'\n")
	printed := r.run("exec", "--max-processes", "1", "--no-stacks", "--on-timeout", r.path("state"), "--", "sh", "-c", "sleep 120 | sleep 120")
	r.want(printed, "| state T")
	r.refuse(printed, "| state S")
}

func TestSIGTERMCutsShortAnExplanationThatHasBegun(t *testing.T) {
	for command, args := range map[string][]string{"test": {"--interface", "plain", "stuck"}, "exec": {"./stuck"}} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t)
			r.write("stuck", "#!/bin/sh\nsleep 120 | sleep 120\n")
			r.write("slow", "#!/bin/sh\necho >>"+r.path("inspected")+"\nsleep 120\n")
			cmd, wait := r.start(slices.Concat([]string{command, "--idle-timeout", "1s", "--on-timeout", r.path("slow")}, args)...)
			r.await("the user's command", func() bool { return r.exists("inspected") })
			r.check(cmd.Process.Signal(syscall.SIGTERM))
			r.want(wait(), "[ended before it had finished]")
			if runs, _ := os.ReadFile(r.path("inspected")); len(runs) != 1 {
				t.Errorf("the user's command was run %d times, want once", len(runs))
			}
		})
	}
}
