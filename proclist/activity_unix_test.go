//go:build unix

package proclist

import (
	"errors"
	"runtime"
	"syscall"
	"testing"
)

func awaitActivity(t *testing.T, id ID, want Activity) {
	t.Helper()
	eventually(t, "the activity that is wanted", func() bool { return must(id.Activity())(t) == want })
}

// The fixture spins in one of its several threads.
func TestActivityTellsRunnableFromAsleepAndStopped(t *testing.T) {
	awaitActivity(t, startRole(t, "idle").ID, Activity{})
	busy := startRole(t, "busy")
	awaitActivity(t, busy.ID, Activity{Runnable: true})
	if err := busy.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	awaitActivity(t, busy.ID, Activity{Stopped: true})
	if _, err := (ID{PID: busy.PID, Start: busy.Start + 1}).Activity(); !errors.Is(err, ErrGone) {
		t.Errorf("for another owner of the pid: %v", err)
	}
}

func TestActivityNamesTheTracer(t *testing.T) {
	requests, ok := map[string]struct{ attach, kill uintptr }{"linux": {16, 8}, "freebsd": {10, 8}}[runtime.GOOS]
	if !ok {
		t.Skip("NetBSD names no tracer, and macOS has no stable system call to trace with")
	}
	traced := startRole(t, "idle")
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if _, _, errno := syscall.Syscall6(syscall.SYS_PTRACE, requests.attach, uintptr(traced.PID), 0, 0, 0, 0); errno != 0 {
		t.Skipf("a child cannot be traced here: %v", errno)
	}
	must(syscall.Wait4(traced.PID, nil, 0, nil))(t)
	defer syscall.Syscall6(syscall.SYS_PTRACE, requests.kill, uintptr(traced.PID), 0, 0, 0, 0) //nolint:errcheck // SIGKILL follows
	awaitActivity(t, traced.ID, Activity{Stopped: true, Tracer: syscall.Getpid()})
}
