//go:build unix && !freebsd

package kernel

import (
	"errors"

	"github.com/atfrun/atfrun/proclist"
)

// ChildrenOfZombies returns nothing: only on FreeBSD does a zombie keep children.
func ChildrenOfZombies() ([]proclist.Process, error) { return nil, nil }

// CanKillDescendants says whether this system has [KillDescendants].
const CanKillDescendants = false

// KillDescendants exists only on FreeBSD.
func KillDescendants(int) error { return errors.ErrUnsupported }

// StopDescendants exists only on FreeBSD.
func StopDescendants(int) error { return errors.ErrUnsupported }
