package testenv

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

// InOwnConsole runs the test again in a process that has a hidden console to itself, so that
// a console event which goes astray harms nothing. It reports true there, and false in the
// test that has waited for it.
func InOwnConsole(t *testing.T) bool {
	t.Helper()
	const variable = "ATFRUN_TEST_OWN_CONSOLE"
	if os.Getenv(variable) != "" {
		return true
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=yes")
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("in its own console: %v\n%s", err, strings.ReplaceAll(string(out), "--- ", ""))
	}
	return false
}

// CtrlBreak skips the test where that event cannot be delivered.
func CtrlBreak(t testing.TB) {
	t.Helper()
	if Wine() {
		t.Skip("Wine does not deliver Ctrl-Break")
	}
}
