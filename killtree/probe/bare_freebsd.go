//go:build amd64 || arm64

package probe

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysSigpending = unix.SYS_SIGPENDING

	// Offsets in struct kinfo_proc.
	pidAt, pendingAt = 72, 104
)

func handlerAction(handler uintptr) action { return action{handler, onStack} }

//go:nosplit
//go:norace
func closeUnused() { rawcall.Call(unix.SYS_CLOSE_RANGE, firstUnusedFD, 1<<31, 0, 0) }

// shrinkCore leaves the memory out of a core file.
//
//go:nosplit
//go:norace
func shrinkCore() {
	const from, to = 1 << 16, 1<<47 - 1<<21
	rawcall.Call(unix.SYS_MADVISE, from, to-from, unix.MADV_NOCORE, 0)
}

func corePattern() (string, error) { return unix.Sysctl("kern.corefile") }

// processRecords returns the process's record and its thread's, each with signals of its own.
func processRecords(pid int) ([][]byte, error) {
	process, processErr := unix.SysctlRaw("kern.proc.pid", pid)
	thread, threadErr := unix.SysctlRaw("kern.proc.pid_td", pid)
	return [][]byte{process, thread}, errors.Join(processErr, threadErr)
}
