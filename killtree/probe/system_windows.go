package probe

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const errNoSignals = unavailable("this system has no signals")

func placement(p place, _ int) *syscall.SysProcAttr {
	switch p {
	case ownGroup, ownSession:
		return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	case outsideJob:
		return &syscall.SysProcAttr{CreationFlags: windows.CREATE_BREAKAWAY_FROM_JOB}
	}
	return nil
}

// readLifeline waits for a request, and returns false once the lifeline is closed.
//
// It polls because a blocked read holds a lock on the pipe, which a child that
// inherits the pipe may need in order to start.
func readLifeline() (request, bool) {
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	for {
		var waiting uint32
		if open, _, _ := peek.Call(uintptr(syscall.Stdin), 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0); open == 0 {
			return 0, false
		}
		if waiting > 0 {
			var b [1]byte
			_, err := os.Stdin.Read(b[:])
			return request(b[0]), err == nil
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (sig) number() (syscall.Signal, error) { return 0, errNoSignals }

func send(int, sig) error { return errNoSignals }

func needSignals() error { return errNoSignals }

func setDisposition(syscall.Signal, disposition) error { return errNoSignals }

func forbidCore() error { return errNoSignals }

func errnoName(err error) string { return err.Error() }
