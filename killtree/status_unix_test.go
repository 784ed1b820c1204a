//go:build unix

package killtree_test

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/proclist"
)

// NetBSD's wait status holds the whole argument of exit.
func TestExitCodeHasEightBits(t *testing.T) {
	if inside(t) {
		syscall.Exit(-1)
	}
	child := must(newSupervisor(t, killtree.Auto).Start(again(t)))(t)
	if status := must(child.Wait())(t); status.ExitStatus() != 255 {
		t.Errorf("exit(-1) gave %d", status.ExitStatus())
	}
}

// A command that asks to be traced makes its supervisor the tracer, and an
// ordinary wait then returns at each of its stops.
func TestStopUnderPtraceIsNoExit(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has no stable system call to ask with")
	}
	if inside(t) {
		const traceMe = 0
		runtime.LockOSThread()
		if _, _, errno := syscall.RawSyscall6(syscall.SYS_PTRACE, traceMe, 0, 0, 0, 0, 0); errno != 0 {
			t.Fatal(errno)
		}
		t.Fatal(syscall.Exec("/bin/sh", []string{"sh"}, nil)) // which stops it
	}
	for _, strategy := range []killtree.Strategy{killtree.Auto, killtree.Walk} {
		supervisor := newSupervisor(t, strategy)
		cmd := again(t, "GODEBUG=asyncpreemptoff=1") // that signal would stop one thread, too early
		child := must(supervisor.Start(cmd))(t)
		eventually(t, "it has stopped", func() bool { return must(proclist.Find(child.PID()))(t).State == proclist.Stopped })
		report := must(supervisor.Kill())(t)
		if len(report.Killed) != 1 || len(report.Survivors) > 0 || report.Elapsed >= scope.KillTimeout {
			t.Fatalf("%v: got %+v", strategy, report)
		}
		if status := must(child.Wait())(t); !status.Signaled() || status.Signal() != syscall.SIGKILL {
			t.Errorf("%v: it ended with status %#x", strategy, status)
		}
	}
}
