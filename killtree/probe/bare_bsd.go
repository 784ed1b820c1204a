//go:build (netbsd || freebsd) && (amd64 || arm64)

package probe

import (
	"encoding/binary"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/rawcall"
)

const (
	sysDup  = unix.SYS_DUP2
	onStack = 1 // SA_ONSTACK

	// maxCoreSize is generous, since here a core that does not fit is not dumped.
	maxCoreSize = 4 << 30
)

// makeUndumpable has nothing to add here to a limit of 0.
//
//go:nosplit
//go:norace
func makeUndumpable() bool { return true }

// isPending reports whether a signal is pending for a process or for its one thread.
func isPending(pid int, number syscall.Signal) (bool, error) {
	records, err := processRecords(pid)
	if err != nil {
		return false, fmt.Errorf("the record of process %d: %w", pid, err)
	}
	for _, record := range records {
		if len(record) < pendingAt+16 || int(binary.LittleEndian.Uint32(record[pidAt:])) != pid {
			return false, fmt.Errorf("the record of process %d has an unknown layout", pid)
		}
		pending := rawcall.Sigset{uint(binary.LittleEndian.Uint64(record[pendingAt:])), uint(binary.LittleEndian.Uint64(record[pendingAt+8:]))}
		if pending.Has(number) {
			return true, nil
		}
	}
	return false, nil
}
