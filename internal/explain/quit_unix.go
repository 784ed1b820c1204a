//go:build unix

package explain

import "syscall"

// quit sends SIGQUIT to a stopped process, and continues it. A failure means only that it prints nothing.
func quit(pid int) {
	if syscall.Kill(pid, syscall.SIGQUIT) == nil {
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
}
