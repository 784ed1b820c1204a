package kernel

import "golang.org/x/sys/unix"

// kill ends a process by PT_KILL if the caller is its tracer, and that call fails for
// any other. After a plain SIGKILL the threads of a traced process may stop again, and
// it then never finishes exiting. TestCommandThatStopsUnderPtraceIsKilledAndNamed shows it.
func kill(pid int) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_KILL, uintptr(pid), 0, 0, 0, 0); errno == 0 {
		return nil
	}
	return unix.Kill(pid, unix.SIGKILL)
}
