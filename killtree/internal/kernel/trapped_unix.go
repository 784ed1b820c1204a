//go:build unix

package kernel

import "syscall"

// stoppedStatus is the low byte of the wait status of a child that has stopped.
const stoppedStatus = 0x7f

// Trapped reports whether a wait returned for a child that has made the caller its
// tracer, by PTRACE_TRACEME, and has stopped. It avoids status.Stopped, which on the
// BSDs is false for SIGSTOP.
func Trapped(status syscall.WaitStatus) bool { return status&0xff == stoppedStatus }
