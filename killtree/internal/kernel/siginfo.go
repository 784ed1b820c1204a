//go:build linux || darwin

package kernel

import "syscall"

// The values of si_code for a child that has ended or stopped under ptrace, on Linux and macOS alike.
const (
	childExited  = 1
	childKilled  = 2
	childDumped  = 3
	childTrapped = 4
)

// statusFromSiginfo turns waitid's answer into wait's.
func statusFromSiginfo(code, status int32) syscall.WaitStatus {
	switch code {
	case childKilled:
		return syscall.WaitStatus(status & 0x7f)
	case childDumped:
		return syscall.WaitStatus(status&0x7f | 0x80)
	case childTrapped:
		return syscall.WaitStatus(status&0xff<<8 | stoppedStatus)
	default:
		return syscall.WaitStatus(status & 0xff << 8)
	}
}
