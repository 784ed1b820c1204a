package kernel

import "golang.org/x/sys/unix"

// killTracee ends the process if the caller is its tracer, as the parent of one
// that asked to be traced is. FreeBSD holds even SIGKILL during a ptrace stop, and
// takes PT_KILL only once the stop has been waited for. Both calls fail, and do
// nothing, for any other process. TestStopUnderPtraceIsNoExit shows it.
func killTracee(pid int) {
	const waitTrapped = 0x20
	_, _, _ = unix.Syscall6(sysWait6, waitByPID, uintptr(pid), 0, waitTrapped|unix.WNOHANG, 0, 0)
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_KILL, uintptr(pid), 0, 0, 0, 0)
}
