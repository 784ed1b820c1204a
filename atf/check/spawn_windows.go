package check

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/killtree"
)

// Windows has no such signals, so Linux's numbers stand in and never match.
const (
	sigusr1 syscall.Signal = 10
	sigusr2 syscall.Signal = 12
)

// spawn runs a command to its end. Whatever Windows cannot start goes to the
// shell, which knows scripts and has echo, test and the like built in.
func spawn(command []string, stdout, stderr *os.File) (exitStatus, error) {
	cmd, err := start(command, stdout, stderr)
	if err != nil {
		viaShell := slices.Concat(hostshell.Default().Argv, []string{"-c", `"$@"`, "atf-check"}, command)
		if cmd, err = start(viaShell, stdout, stderr); err != nil {
			return reportStartFailure(command[0], err.Error(), stderr), nil
		}
	}
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return exitStatus{}, err
	}
	return exitStatus{number: cmd.ProcessState.ExitCode()}, nil
}

func start(command []string, stdout, stderr *os.File) (*exec.Cmd, error) {
	cmd := killtree.Command(context.Background(), command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	return cmd, cmd.Start()
}
