//go:build unix

package proclist

import (
	"errors"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
)

func tellsOthersCPU() bool { return true }

func TestStoppedThenContinuedThenZombie(t *testing.T) {
	child := startRole(t, "busy")
	must(0, child.cmd.Process.Signal(syscall.SIGSTOP))(t)
	awaitState(t, child.PID, Stopped)
	if listed, _ := must(Snapshot())(t).Find(child.PID); listed.State != Stopped {
		t.Errorf("the snapshot has it %s", listed.State)
	}

	must(0, child.cmd.Process.Signal(syscall.SIGCONT))(t)
	eventually(t, "it go on", func() bool { return must(Find(child.PID))(t).State < Stopped })

	must(0, child.cmd.Process.Kill())(t)
	awaitState(t, child.PID, Zombie)
	wantGone(t, child.ID)
}

func TestGroupAndSession(t *testing.T) {
	cmd := exec.Command(self())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p := start(t, "idle", cmd); p.Group != p.PID || p.Session == p.PID {
		t.Errorf("a group leader: %+v", p.Process)
	}
	cmd = exec.Command(self())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if p := start(t, "idle", cmd); p.Group != p.PID || p.Session != p.PID {
		t.Errorf("a session leader: %+v", p.Process)
	}
}

func TestEmptyFirstArgument(t *testing.T) {
	cmd := exec.Command(self())
	cmd.Args = []string{"", "", "last"}
	if got := must(start(t, "idle", cmd).Argv())(t); !slices.Equal(got, cmd.Args) {
		t.Errorf("got %q, want %q", got, cmd.Args)
	}
}

func TestEmptyEnvironmentCostsNoMemory(t *testing.T) {
	cmd := exec.Command("sleep", "60")
	cmd.Env = []string{}
	must(0, cmd.Start())(t)
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	awaitState(t, cmd.Process.Pid, Sleeping)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	env, err := must(Find(cmd.Process.Pid))(t).Environ()
	runtime.ReadMemStats(&after)
	if len(env) > 0 || errors.Is(err, ErrGone) || err != nil && runtime.GOOS != "freebsd" {
		t.Errorf("got %q, %v", env, err)
	}
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
		t.Errorf("it took %d bytes", used)
	}
}
