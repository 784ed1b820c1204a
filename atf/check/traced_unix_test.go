//go:build unix

package check

import (
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

const tracedFlag = "-traced"

// Linux traces a thread, and only here is it sure to be the first.
func init() {
	if len(os.Args) > 1 && os.Args[1] == tracedFlag {
		runtime.LockOSThread()
		const traceMe = 0
		if _, _, errno := syscall.RawSyscall(syscall.SYS_PTRACE, traceMe, 0, 0); errno == 0 {
			_ = syscall.Exec("/bin/sh", []string{"sh", "-c", ":"}, nil) // and stop
		}
		os.Exit(77)
	}
}

func TestAStopIsNoExit(t *testing.T) {
	var log strings.Builder
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	code := run([]string{"-s", "not-exit:77", self, tracedFlag}, &log, &log)
	if strings.Contains(log.String(), "exit status: 77") {
		t.Skip("a child cannot be traced here")
	}
	if code != 1 || !strings.Contains(log.String(), "asked to be traced") {
		t.Errorf("exit %d:\n%s", code, &log)
	}
}
