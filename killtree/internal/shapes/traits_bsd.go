//go:build netbsd || freebsd

package shapes

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// applyTraits gives a Go member the traits that its parent could not.
func (m *member) applyTraits() error {
	traits := m.ownLayer().traits
	if traits&spawned != 0 && traits&ownSession != 0 {
		// NetBSD's posix_spawn has no flag for it.
		if _, err := unix.Setsid(); err != nil {
			return os.NewSyscallError("setsid", err)
		}
	}
	if traits&lowLimits != 0 {
		return lowerLimits()
	}
	return nil
}

// socketBufferLimit is RLIMIT_SBSIZE, which package unix does not name.
const socketBufferLimit = 9

// lowerLimits lowers every hard limit, to a value that a daemon might choose.
func lowerLimits() error {
	for resource := 0; ; resource++ {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil {
			return nil // past the last
		}
		limit.Max = lowered(resource, limit.Max)
		limit.Cur = min(limit.Cur, limit.Max)
		if err := unix.Setrlimit(resource, &limit); err != nil {
			return fmt.Errorf("lowering limit %d: %w", resource, err)
		}
	}
}

// lowered takes an eighth off a limit that is low already. It is generic because
// the two systems disagree on the sign.
func lowered[T int64 | uint64](resource int, was T) T {
	ordinary := T(1 << 30)
	switch resource {
	case unix.RLIMIT_CORE:
		ordinary = 0
	case socketBufferLimit:
		ordinary = 64 << 20
	case unix.RLIMIT_AS:
		ordinary = 1 << 40 // Go reserves far more than it uses
	}
	return min(ordinary, was-was/8)
}
