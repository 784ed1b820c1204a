//go:build unix

package probe

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func placement(p place, group int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: p == ownGroup, Pgid: group, Setsid: p == ownSession}
}

// readLifeline waits for a request, and returns false once the lifeline is closed.
func readLifeline() bool {
	_, err := os.Stdin.Read(make([]byte, 1))
	return err == nil
}

func (s sig) number() (syscall.Signal, error) {
	number := unix.SignalNum(string(s))
	if number == 0 && s != sigNull {
		return 0, unavailable("this system has no " + s)
	}
	return number, nil
}

// send signals a process, or for a negative target a process group.
func send(target int, s sig) error {
	if -1 <= target && target <= 1 {
		return fmt.Errorf("refusing to signal %d", target)
	}
	number, err := s.number()
	if err != nil {
		return err
	}
	return unix.Kill(target, number)
}

// errnoName is the name that manuals use for an error, such as ESRCH.
func errnoName(err error) string {
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		return unix.ErrnoName(errno)
	}
	return err.Error()
}

// An action has room for any kernel's struct sigaction. All zeros is the
// default action whatever the layout.
type action [16]uint64

// restoreDefault removes the handler that Go installs for nearly every signal.
// signal.Reset leaves it in place, and a process that it ends looks just as if
// the kernel had ended it, so the change is read back from the kernel.
func restoreDefault(s sig) error {
	number, err := s.number()
	if err != nil {
		return err
	}
	var zero, after action
	errno := sigaction(number, &zero, nil)
	if errno == 0 {
		errno = sigaction(number, nil, &after)
	}
	switch {
	case errno != 0:
		return unavailable(fmt.Sprintf("the default action of %s cannot be restored: sigaction: %v", s, errno))
	case after[0] != 0:
		return fmt.Errorf("%s still has a handler after sigaction", s)
	}
	return nil
}
