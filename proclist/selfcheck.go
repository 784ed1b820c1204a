package proclist

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// ErrUnreliable means that the list of processes disagrees with the kernel's
// direct answers about the caller, so that its pids must not be signalled.
var ErrUnreliable = errors.New("the process list cannot be trusted")

// trusted caches only success, since a failure may be temporary: descriptors can
// run out, and the parent can die between two system calls.
var trusted atomic.Bool

func ensureReliable() error {
	if trusted.Load() {
		return nil
	}
	err := checkReliable()
	if errors.Is(err, ErrUnreliable) {
		err = checkReliable()
	}
	trusted.Store(err == nil)
	return err
}

// compareRecords compares the caller's own record with the kernel's direct answers.
func compareRecords(listed, direct Process) error {
	for _, field := range []struct {
		name           string
		listed, direct int
	}{
		{"pid", listed.PID, direct.PID},
		{"parent", listed.Parent, direct.Parent},
		{"group", listed.Group, direct.Group},
		{"session", listed.Session, direct.Session},
		{"user", listed.UID, direct.UID},
	} {
		if field.listed != field.direct {
			return fmt.Errorf("%w: it gives our own %s as %d, and the kernel says %d",
				ErrUnreliable, field.name, field.listed, field.direct)
		}
	}
	if listed.State >= Stopped {
		return fmt.Errorf("%w: it gives our own state as %s", ErrUnreliable, listed.State)
	}
	return nil
}
