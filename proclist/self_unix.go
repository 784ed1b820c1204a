//go:build linux || darwin || netbsd || freebsd

package proclist

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// checkOwnRecord catches a wrong offset or a changed layout, either of which
// would have a caller signal numbers that are not pids.
func checkOwnRecord() error {
	listed, err := find(unix.Getpid())
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("%w: it lacks our own process", ErrUnreliable)
	} else if err != nil {
		return err
	}
	// Neither call can fail for the caller.
	group, _ := unix.Getpgid(0)
	session, _ := unix.Getsid(0)
	return compareRecords(listed, Process{
		ID: ID{PID: unix.Getpid()}, Parent: unix.Getppid(), Group: group, Session: session, UID: unix.Geteuid(),
	})
}
