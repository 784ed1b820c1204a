//go:build netbsd || freebsd

package shapes

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// The raw calls take each argument, and each half of a signal set, for 64 bits.
const canFork = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"

func (m *member) prepareNative() {
	native.roster, native.rosterLock = -1, unix.Flock_t{Type: unix.F_WRLCK, Len: 1}
	if m.tie != nil && m.tie.roster != nil {
		native.roster = int(m.tie.roster.Fd())
	}
}

// Both are economies of Linux.
func withholdHeap()          {}
func refuseHugePages([]byte) {}
