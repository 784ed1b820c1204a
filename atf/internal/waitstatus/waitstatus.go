// Package waitstatus reads how a child ended, the same way on every system.
package waitstatus

import (
	"runtime"
	"syscall"
)

// ExitCode returns the code that a shell would show, or -1 if the child did not
// exit. NetBSD keeps more than the low byte of what exit was given, and Go does
// not mask it, so there exit(-1) would read as 16777215 and exit(256) as a failure.
func ExitCode(status syscall.WaitStatus) int {
	if runtime.GOOS == "windows" || !status.Exited() {
		return status.ExitStatus()
	}
	return status.ExitStatus() & 0xff
}
