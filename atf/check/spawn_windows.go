package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/msys"
	"github.com/atfrun/atfrun/internal/shebang"
	"github.com/atfrun/atfrun/killtree"
)

// Windows has no such signals, so Linux's numbers stand in and never match.
const (
	sigusr1 syscall.Signal = 10
	sigusr2 syscall.Signal = 12
)

// spawn runs a command to its end. What is no program to Windows goes to the interpreter
// of its #! line, or else to the shell, which has echo, test and the like built in.
func spawn(command []string, stdout, stderr *os.File) (exitStatus, error) {
	name, shell := command[0], hostshell.Default()
	cmd, err := start(command, stdout, stderr)
	if isNoProgram(err) && !shell.Embedded {
		if interpreter := interpreterOf(findFile(name)); interpreter != nil {
			cmd, err = start(slices.Concat(interpreter, command[1:]), stdout, stderr)
		}
	}
	if isNoProgram(err) {
		cmd, err = start(slices.Concat(shell.Argv, []string{"-c", `"$@"`, "atf-check"}, command), stdout, stderr)
	}
	if err != nil {
		return reportStartFailure(name, err.Error(), stderr), nil
	}
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return exitStatus{}, err
	}
	return exitStatus{number: cmd.ProcessState.ExitCode()}, nil
}

func start(command []string, stdout, stderr *os.File) (*exec.Cmd, error) {
	cmd := killtree.Command(context.Background(), hostshell.NativePath(command[0]), command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	if err := msys.Prepare(cmd); err != nil {
		return nil, err
	}
	return cmd, cmd.Start()
}

// isNoProgram is false for an argument that was refused. The shell would hand that to a
// batch file, and cmd.exe would read it as code.
func isNoProgram(startErr error) bool {
	return slices.ContainsFunc([]error{
		exec.ErrNotFound, fs.ErrNotExist, fs.ErrPermission,
		windows.ERROR_BAD_EXE_FORMAT, windows.ERROR_BAD_FORMAT, windows.ERROR_EXE_MACHINE_TYPE_MISMATCH, windows.ERROR_INVALID_NAME,
	}, func(cause error) bool { return errors.Is(startErr, cause) })
}

// findFile returns the path that a command's name stands for, or "".
func findFile(name string) string {
	if filepath.Base(name) != name {
		return name
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.ToSlash(filepath.Join(dir, name))
		}
	}
	return ""
}

// interpreterOf returns the command that runs a script, or nil if that is for the shell to
// find. The shell would rewrite the arguments on their way to a native interpreter.
func interpreterOf(script string) []string {
	line, err := shebang.Read(hostshell.NativePath(script))
	if err != nil || line.Defect() != "" {
		return nil
	}
	return line.Argv(script)
}
