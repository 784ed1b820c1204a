package msys

import (
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Prepare has an MSYS program get cmd.Args as they are written. Call it last before the
// start. It leaves alone any other program, and a command that has a command line of its own.
func Prepare(cmd *exec.Cmd) error {
	if cmd.Err != nil || len(cmd.Args) < 2 || cmd.SysProcAttr != nil && cmd.SysProcAttr.CmdLine != "" {
		return nil
	}
	path := cmd.Path
	if filepath.VolumeName(path) == "" {
		path = filepath.Join(cmd.Dir, path)
	}
	if filepath.Ext(path) == "" {
		path += ".exe"
	}
	r := runtimeOfFile(path)
	if r == native {
		return nil
	}
	line, setting, err := r.commandLine(cmd.Args, cmd.Environ())
	if err != nil {
		return &exec.Error{Name: cmd.Path, Err: err}
	}
	if setting != "" {
		cmd.Env = append(cmd.Environ(), setting)
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CmdLine = line
	return nil
}

// detach keeps the keys of our console from reaching a process.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
}
