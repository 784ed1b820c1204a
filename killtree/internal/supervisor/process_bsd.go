//go:build darwin || freebsd || netbsd

package supervisor

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func executable() (string, error) { return os.Executable() }

func nameProcess() {}

// gainedPrivilege has nothing to add to the user and group ids here.
func gainedPrivilege() bool { return false }

func unblockSignals() {
	const setMask = 3
	var none [4]uint32
	_, _, _ = unix.RawSyscall(sysSignalMask, setMask, uintptr(unsafe.Pointer(&none)), 0)
}

// dieOfSignal ends this process by the signal's default action. Without cgo, only
// an exec can restore that action: Go would answer SIGSEGV with a stack trace and
// exit status 2.
func dieOfSignal(signal syscall.Signal) {
	script := fmt.Sprintf("kill -%d $$; exit %d", int(signal), 128+int(signal))
	if signal == syscall.SIGQUIT {
		script = "exec /bin/kill -QUIT $$" // bash, which is macOS's sh, always ignores it
	}
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", script}, nil)
}

// checkSendable refuses attributes that mean nothing in another process.
func checkSendable(attr *syscall.SysProcAttr) error {
	if attr.Ptrace {
		return errors.New("a supervised command cannot have Ptrace in its SysProcAttr")
	}
	return nil
}
