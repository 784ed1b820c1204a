package library

import (
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}

func TestStrictNeedsNoInit(t *testing.T) {
	cmd, _ := command(t, "host", "strict")
	output := toFile(t, &cmd.Stdout)
	check(t, cmd.Run())
	if alive(daemonIn(t, output())) {
		t.Error("the daemon is alive")
	}
}
