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
	if err := cmd.Start(); err != nil {
		t.Skipf("a child cannot be traced here: %v", err)
	}
	// On the BSDs cmd.Wait asks for exits alone, and would wait for ever.
	pid := cmd.Process.Pid
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(pid, &status, 0, nil); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, 0); err != nil {
		t.Fatalf("the wait did not return for a stop: %v", err)
	}
	if KillIfStopped(pid, status) == nil {
		t.Error("a stop was taken for an end")
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the child is still there: %v", err)
	}
}
