//go:build unix

package killtree_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func needsPtrace(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has no stable system call to trace with")
	}
}

func awaitDone(t *testing.T, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatal("the command is taken to be running still")
	}
}

// A command that asks to be traced makes its supervisor the tracer, and stops at its
// next signal. On Linux that is one thread, and here seldom the first.
func TestCommandThatStopsUnderPtraceIsKilledAndNamed(t *testing.T) {
	needsPtrace(t)
	if inside(t) {
		const traceMe = 0
		runtime.LockOSThread()
		if _, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, traceMe, 0, 0, 0, 0, 0); errno != 0 {
			t.Fatal(errno)
		}
		if os.Getenv("STOP_BY") == "exec" {
			t.Fatal(syscall.Exec("/bin/sh", []string{"sh"}, nil))
		}
		check(t, unix.Kill(os.Getpid(), unix.SIGSTOP))
		time.Sleep(2 * patience)
	}
	for _, strategy := range []killtree.Strategy{killtree.Auto, killtree.Walk} {
		supervisor := newSupervisor(t, strategy)
		for _, by := range []string{"exec", "signal"} {
			child := must(supervisor.Start(again(t, "STOP_BY="+by)))(t)
			awaitDone(t, child.Done())
			if status, err := child.Wait(); status.Signal() != syscall.SIGKILL || !strings.Contains(fmt.Sprint(err), "asked to be traced") {
				t.Errorf("%v, %s: it ended with status %#x and %v", strategy, by, status, err)
			}
			left := must(supervisor.Leftovers())(t)
			if report := must(supervisor.Kill())(t); len(left)+len(report.Killed)+len(report.Survivors) > 0 || !warnsOf(report, fmt.Sprint("pid ", child.PID())) {
				t.Errorf("%v, %s: it left %v, and the kill told %+v", strategy, by, left, report)
			}
		}
	}
}

// holdAsTracer is the inside of a test. It attaches to the process in HOLD, which
// stops it, prints its own pid, and never lets go.
func holdAsTracer(t *testing.T) {
	attach := map[string]uintptr{"linux": 16, "freebsd": 10, "netbsd": 9}[runtime.GOOS]
	held := must(strconv.Atoi(os.Getenv("HOLD")))(t)
	runtime.LockOSThread()
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, attach, uintptr(held), 0, 0, 0, 0); errno != 0 {
		fmt.Println(errno)
		syscall.Exit(1)
	}
	must(syscall.Wait4(held, nil, 0, nil))(t)
	fmt.Println(os.Getpid())
	time.Sleep(2 * patience)
}

// startTracer starts cmd, which runs holdAsTracer, and returns once that has attached.
func startTracer(t *testing.T, cmd *exec.Cmd, start func(*exec.Cmd)) proclist.ID {
	t.Helper()
	started := pipeFrom(t, cmd)
	start(cmd)
	line := strings.TrimSpace(must(started().ReadString('\n'))(t))
	pid, err := strconv.Atoi(line)
	if err != nil {
		t.Skip("this user may not trace a supervisor: " + line)
	}
	return must(proclist.Find(pid))(t).ID
}

// serially keeps a parallel test from forking while another's tree grows: see forkMu.
func serially(do func()) {
	forkMu.Lock()
	defer forkMu.Unlock()
	do()
}

func TestTracerFromANeighboursTreeIsKilledAndChargedToIt(t *testing.T) {
	if needsPtrace(t); inside(t) {
		holdAsTracer(t)
		return
	}
	if runtime.GOOS == "netbsd" {
		t.Skip("NetBSD names no tracer, so each is taken for a stranger")
	}
	t.Parallel()
	var (
		victim, culprit *killtree.Supervisor
		witness         *shapes.Witness
		tracer          proclist.ID
	)
	serially(func() {
		victim, culprit = newSupervisor(t, killtree.Auto), newSupervisor(t, killtree.Auto)
		var child *killtree.Child
		child, witness = growIn(t, victim, shapes.Spec{Shape: "daemon", Size: 3})
		cmd := again(t, fmt.Sprint("HOLD=", supervisorOf(t, child).PID))
		tracer = startTracer(t, cmd, func(cmd *exec.Cmd) { must(culprit.Start(cmd))(t) })
	})
	// The BSDs kill a process whose tracer dies.
	report, err := victim.Kill()
	if err != nil && (runtime.GOOS == "linux" || !errors.Is(err, killtree.ErrSupervisorDied)) || warnsOf(report, "traced") || !witness.Gone() {
		t.Errorf("the victim's kill told %+v and %v; gone: %v", report, err, witness.Gone())
	}
	if report := must(culprit.Kill())(t); !warnsOf(report, fmt.Sprint("pid ", tracer.PID)) || !kernel.Exited(tracer) {
		t.Errorf("the culprit's kill told %+v", report)
	}
}

func TestSupervisorHeldByAStrangerCostsABoundedWait(t *testing.T) {
	if needsPtrace(t); inside(t) {
		holdAsTracer(t)
		return
	}
	testenv.Slow(t)
	t.Parallel()
	var (
		supervisor *killtree.Supervisor
		witness    *shapes.Witness
		tracer     proclist.ID
	)
	serially(func() {
		supervisor = newSupervisor(t, killtree.Auto)
		var child *killtree.Child
		child, witness = growIn(t, supervisor, shapes.Spec{Shape: "daemon", Size: 3})
		tracer = startTracer(t, again(t, fmt.Sprint("HOLD=", supervisorOf(t, child).PID)), func(cmd *exec.Cmd) {
			check(t, cmd.Start())
			t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		})
	})
	_, err := supervisor.Kill()
	told := fmt.Sprint("its tracer, pid ", tracer.PID)
	if runtime.GOOS == "netbsd" {
		told = "by a debugger"
	}
	if !errors.Is(err, killtree.ErrSupervisorDied) || !strings.Contains(err.Error(), told) || !witness.Gone() {
		t.Errorf("Kill returned %v; gone: %v", err, witness.Gone())
	}
	if kernel.Exited(tracer) {
		t.Error("the stranger was killed")
	}
	serially(func() { outputIn(t, supervisor, sh(": the next command gets a new supervisor")) })
}
