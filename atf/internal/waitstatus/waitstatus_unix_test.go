//go:build unix

package waitstatus

import (
	"errors"
	"os/exec"
	"syscall"
	"testing"
)

func TestKillIfStopped(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Skipf("a child cannot be traced here: %v", err)
	}
	pid := cmd.ProcessState.Pid()
	if err := syscall.Kill(pid, 0); err != nil {
		t.Fatalf("the wait did not return for a stop: %v", err)
	}
	if KillIfStopped(pid, cmd.ProcessState.Sys().(syscall.WaitStatus)) == nil {
		t.Error("a stop was taken for an end")
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the child is still there: %v", err)
	}
}
