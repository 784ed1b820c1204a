//go:build darwin || freebsd || netbsd

package supervisor

import (
	"errors"
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

func nameProcess() {}

// gainedPrivilege has nothing to add to the user and group ids here.
func gainedPrivilege() bool { return false }

func forbidCore() {}

// checkSendable refuses attributes that mean nothing in another process.
func checkSendable(attr *syscall.SysProcAttr) error {
	if attr.Ptrace {
		return errors.New("a supervised command cannot have Ptrace in its SysProcAttr")
	}
	return nil
}
