package supervisor

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// executable returns a path to the running program, even if a build has since
// replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// nameProcess replaces "exe", which is what ps would show.
func nameProcess() {
	name := []byte(processName + "\x00")
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
}

func gainedPrivilege() bool {
	const atSecure = 23
	vector, _ := unix.Auxv()
	for _, entry := range vector {
		if entry[0] == atSecure {
			return entry[1] != 0
		}
	}
	return false
}

// forbidCore is for a core pipe, which ignores RLIMIT_CORE.
func forbidCore() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// checkSendable refuses attributes that mean nothing in another process.
func checkSendable(attr *syscall.SysProcAttr) error {
	if attr.PidFD != nil || attr.UseCgroupFD || attr.Ptrace {
		return errors.New("a supervised command cannot have PidFD, UseCgroupFD or Ptrace in its SysProcAttr")
	}
	return nil
}
