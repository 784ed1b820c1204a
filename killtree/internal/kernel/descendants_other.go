//go:build unix && !freebsd

package kernel

import "errors"

// CanKillDescendants says whether this system has [KillDescendants].
const CanKillDescendants = false

// KillDescendants exists only on FreeBSD.
func KillDescendants(int) error { return errors.ErrUnsupported }
