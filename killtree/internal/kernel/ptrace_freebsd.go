package kernel

import "golang.org/x/sys/unix"

// kill also ends the process if the caller is its tracer, as the parent of one
// that asked to be traced is. FreeBSD holds even SIGKILL during a ptrace stop, and
// takes PT_KILL only once the stop has been waited for. Both calls fail, and do
// nothing, for any other process. TestCommandThatStopsUnderPtraceIsKilledAndNamed shows it.
func kill(pid int) error {
	if err := unix.Kill(pid, unix.SIGKILL); err != nil {
		return err
	}
	takeTrap(pid)
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_KILL, uintptr(pid), 0, 0, 0, 0)
	return nil
}
