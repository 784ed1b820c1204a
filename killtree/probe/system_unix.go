//go:build unix

package probe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func placement(p place, group int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: p == ownGroup, Pgid: group, Setsid: p == ownSession}
}

func needSignals() error { return nil }

// readLifeline waits for a request, and returns false once the lifeline is closed.
func readLifeline() (request, bool) {
	var b [1]byte
	_, err := os.Stdin.Read(b[:])
	return request(b[0]), err == nil
}

func (s sig) number() (syscall.Signal, error) {
	number := unix.SignalNum(string(s))
	if s == sigAbrt {
		number = unix.SIGABRT // which x/sys calls SIGIOT on the BSDs
	} else if s.isRealTime() {
		number = realTimeNumber(string(s))
	}
	if number == 0 && s != sigNull {
		return 0, noSignal(s)
	}
	return number, nil
}

// realTimeNumber returns 0 for a signal that the system lacks.
func realTimeNumber(name string) syscall.Signal {
	var first, last int
	switch runtime.GOOS {
	case "linux":
		first, last = 34, 64 // as in glibc, which keeps 32 and 33 for itself
	case "netbsd":
		first, last = 33, 63
	case "freebsd":
		first, last = 65, 126
	}
	offset, _ := strconv.Atoi(name[len("SIGRTMIN"):]) // 0 if there is none
	number := first + offset
	if strings.HasPrefix(name, "SIGRTMAX") {
		number = last + offset
	}
	if number < first || number > last {
		return 0
	}
	return syscall.Signal(number)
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

// An action has room for any kernel's struct sigaction, in which the handler comes
// first. All zeros is the default action whatever the layout.
type action [16]uintptr

// The handlers that are not functions.
const (
	defaultHandler = 0 // SIG_DFL
	ignoreHandler  = 1 // SIG_IGN
)

// setDisposition leaves in place or replaces the handler that Go has for a signal.
// signal.Reset would not remove it, and a process that it ends looks just as if
// the kernel had ended it, so the result is read back from the kernel.
func setDisposition(number syscall.Signal, want disposition) error {
	var set, after action
	var errno syscall.Errno
	if want == ignored {
		set[0] = ignoreHandler
	}
	if want != handled {
		errno = sigaction(number, &set, nil)
	}
	if errno == 0 {
		errno = sigaction(number, nil, &after)
	}
	switch {
	case errno != 0:
		return unavailable("sigaction: " + errno.Error())
	case want == handled && after[0] <= ignoreHandler, want != handled && after[0] != set[0]:
		return fmt.Errorf("its disposition is not %q after sigaction", want)
	}
	return nil
}
