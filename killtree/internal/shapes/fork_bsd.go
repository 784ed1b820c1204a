//go:build netbsd || freebsd

package shapes

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// The raw calls assume that each argument, and each half of a signal set, has 64 bits.
const canFork = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"

func (m *member) prepareNative() {
	native.pidLocks, native.pidLock = -1, unix.Flock_t{Type: unix.F_WRLCK, Len: 1}
	if m.conn != nil && m.conn.pidLocks != nil {
		native.pidLocks = int(m.conn.pidLocks.Fd())
	}
}

// These optimisations exist only on Linux.
func excludeHeapFromForks()   {}
func disableHugePages([]byte) {}
