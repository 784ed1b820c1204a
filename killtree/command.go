package killtree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Command is [CommandIn] with the caller's directory and environment.
//
// It only describes a command, and kills no tree: the result's own Run, Output and
// Start are those of os/exec. Pass it to [Run], [Output] or [Start] instead.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	return CommandIn(ctx, "", nil, name, args...)
}

// CommandIn is like [exec.CommandContext] for a command with its own directory
// and environment, which it sets as Dir and Env. As there, a failure is kept in
// Err and returned by the start. Like [Command], it kills no tree unless the result
// is passed to [Run], [Output] or [Start].
//
// A bare name is looked up on the PATH of env alone, and never in the current
// directory. A relative path is relative to dir.
//
// On Windows the name may lack .com, .exe, .bat, .cmd or .ps1. A batch file is
// run by cmd.exe and a .ps1 file by PowerShell, with arguments that stay text;
// one that cannot, such as a quote for a batch file, is refused. The command
// line of a batch file is in SysProcAttr: add to that, and do not replace it.
func CommandIn(ctx context.Context, dir string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "")
	cmd.Path, cmd.Args, cmd.Dir, cmd.Env = name, append([]string{name}, args...), dir, env
	if env == nil {
		env = os.Environ()
	}
	path, err := locate(name, dir, searchPath(env))
	if err == nil {
		cmd.Path = path
		err = chooseInterpreter(cmd)
	}
	if err != nil {
		cmd.Err = &exec.Error{Name: name, Err: err}
	}
	return cmd
}

// searchPath returns the directories of env's last PATH, the one that counts.
func searchPath(env []string) []string {
	const length = len("PATH=")
	var value string
	for _, entry := range env {
		if len(entry) >= length && isPathVariable(entry[:length-1]) && entry[length-1] == '=' {
			value = entry[length:]
		}
	}
	return filepath.SplitList(value)
}

func locate(name, dir string, search []string) (string, error) {
	if name == "" {
		return "", exec.ErrNotFound
	}
	if filepath.Base(name) != name {
		return findProgram(dir, name)
	}
	failure := exec.ErrNotFound
	for _, entry := range search {
		if filepath.Clean(entry) == "." {
			continue
		}
		path, err := findProgram(dir, entry+string(filepath.Separator)+name)
		if err == nil {
			return path, nil
		}
		if errors.Is(err, errNotExecutable) {
			failure = err
		}
	}
	return "", failure
}

// errNotExecutable is only for a file that is known to exist. A directory on the
// PATH that we may not search does not show that the command is there.
var errNotExecutable error = notExecutable{}

type notExecutable struct{}

func (notExecutable) Error() string { return "permission denied" }
func (notExecutable) Unwrap() error { return fs.ErrPermission }
