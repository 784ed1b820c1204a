//go:build unix

package check

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/internal/waitstatus"
)

const (
	sigusr1 = syscall.SIGUSR1
	sigusr2 = syscall.SIGUSR2

	defaultPath = "/bin:/usr/bin"
)

// spawn runs a command to its end. It avoids os/exec, which forks once more to
// probe for pidfds and does not find programs as execvp does.
func spawn(command []string, stdout, stderr *os.File) (exitStatus, error) {
	pid, err := execvp(command, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{0, stdout.Fd(), stderr.Fd()},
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

func execvp(argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	name := argv[0]
	if name == "" {
		return 0, syscall.ENOENT // NetBSD's kernel would take it for the current directory
	}
	if strings.Contains(name, "/") {
		return startFile(name, argv, attr)
	}
	dirs, ok := os.LookupEnv("PATH")
	if !ok {
		dirs = defaultPath
	}
	failure := syscall.ENOENT
	for dir := range strings.SplitSeq(dirs, ":") {
		path := name
		if dir != "" {
			path = dir + "/" + name
		}
		if err = unix.Access(path, unix.F_OK); err == nil { // far cheaper than a fork
			pid, err = startFile(path, argv, attr)
		}
		switch {
		case errors.Is(err, syscall.EACCES):
			failure = syscall.EACCES
		case !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ENOTDIR):
			return pid, err
		}
	}
	return 0, failure
}

// startFile starts a file, through the shell if the kernel does not know its format.
func startFile(path string, argv []string, attr *syscall.ProcAttr) (pid int, err error) {
	pid, err = syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		return syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", path}, argv[1:]...), attr)
	}
	return pid, err
}
