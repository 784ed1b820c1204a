//go:build linux || darwin

package kernel

import "syscall"

// The values of si_code for a child that has ended, on Linux and macOS alike.
const (
	childExited = 1
	childKilled = 2
	childDumped = 3
)

// statusFromSiginfo turns waitid's answer into wait's.
func statusFromSiginfo(code, status int32) syscall.WaitStatus {
	switch code {
	case childKilled:
		return syscall.WaitStatus(status & 0x7f)
	case childDumped:
		return syscall.WaitStatus(status&0x7f | 0x80)
	default:
		return syscall.WaitStatus(status & 0xff << 8)
	}
}
