//go:build unix

package check

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/waitstatus"
	"github.com/atfrun/atfrun/internal/execvp"
)

const (
	sigusr1 = syscall.SIGUSR1
	sigusr2 = syscall.SIGUSR2
)

// spawn runs a command to its end. It avoids os/exec, which forks once more to
// probe for pidfds and does not find programs as execvp does.
func spawn(command []string, stdout, stderr *os.File) (exitStatus, error) {
	attr := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, stdout.Fd(), stderr.Fd()}}
	var pid int
	err := execvp.Search(command[0], func(path string) (err error) {
		pid, err = startFile(path, command, attr)
		return err
	})
	if err != nil {
		text := err.Error() // as from strerror, but with no capital letter
		return reportStartFailure(command[0], strings.ToUpper(text[:1])+text[1:], stderr), nil
	}
	var status syscall.WaitStatus
	for {
		if _, err = syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			break
		}
	}
	if err != nil {
		return exitStatus{}, os.NewSyscallError("wait4", err)
	}
	if status.Signaled() {
		return exitStatus{signaled: true, number: int(status.Signal())}, nil
	}
	return exitStatus{number: waitstatus.ExitCode(status)}, waitstatus.KillIfStopped(pid, status)
}

// startFile starts a file, through the shell if the kernel does not know its format.
func startFile(path string, argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	pid, err = syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		return syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", path}, argv[1:]...), attr)
	}
	return pid, err
}
