//go:build amd64 || arm64

package probe

import (
	"errors"

	"golang.org/x/sys/unix"
)

const (
	sysPpoll       = unix.SYS_PPOLL
	sysSigaction   = unix.SYS_SIGACTION
	sysSigpending  = unix.SYS_SIGPENDING
	sysSigprocmask = unix.SYS_SIGPROCMASK

	sigactionTail, sigactionVersion = 0, 0
	lastSignal                      = 128

	// Offsets in struct kinfo_proc.
	pidAt, pendingAt = 72, 104
)

func handlerAction(handler uintptr) action { return action{handler, onStack} }

// vfork gives the child memory of its own, by rfork(0). Until then the child runs on its
// parent's stack, so both calls are made from one place and leave the same return addresses.
//
//go:nosplit
//go:norace
func vfork() int {
	for call := uintptr(unix.SYS_VFORK); ; call = unix.SYS_RFORK {
		if result := raw(call, 0, 0, 0, 0); result != 0 || call == unix.SYS_RFORK {
			return result
		}
	}
}

//go:nosplit
//go:norace
func closeUnused() { raw(unix.SYS_CLOSE_RANGE, firstUnusedFD, 1<<31, 0, 0) }

// shrinkCore leaves the memory out of a core file.
//
//go:nosplit
//go:norace
func shrinkCore() {
	const from, to = 1 << 16, 1<<47 - 1<<21
	raw(unix.SYS_MADVISE, from, to-from, unix.MADV_NOCORE, 0)
}

func corePattern() (string, error) { return unix.Sysctl("kern.corefile") }

// processRecords returns the process's record and its thread's, each with signals of its own.
func processRecords(pid int) ([][]byte, error) {
	process, processErr := unix.SysctlRaw("kern.proc.pid", pid)
	thread, threadErr := unix.SysctlRaw("kern.proc.pid_td", pid)
	return [][]byte{process, thread}, errors.Join(processErr, threadErr)
}
