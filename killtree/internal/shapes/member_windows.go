package shapes

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func exit(status int) { syscall.Exit(status) }

// configureChild gives a command its traits and its pipes. Either pipe may be nil.
func configureChild(cmd *exec.Cmd, traits trait, rootPipe, witnessPipe *os.File) (handles, error) {
	attr := &syscall.SysProcAttr{}
	cmd.SysProcAttr = attr
	if traits&ownGroup != 0 {
		attr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
	}
	// The child of a process with no console would open a window of its own.
	if _, err := windows.GetConsoleCP(); err != nil || traits&ownSession != 0 {
		attr.CreationFlags |= windows.DETACHED_PROCESS
	}
	if traits&breakaway != 0 {
		attr.CreationFlags |= windows.CREATE_BREAKAWAY_FROM_JOB
	}
	var err error
	pass := func(f *os.File) uintptr {
		if f == nil {
			return 0
		}
		h := f.Fd()
		err = errors.Join(err, windows.SetHandleInformation(windows.Handle(h), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT))
		attr.AdditionalInheritedHandles = append(attr.AdditionalInheritedHandles, syscall.Handle(h))
		return h
	}
	pipes := handles{rootPipe: pass(rootPipe), witnessPipe: pass(witnessPipe)}
	return pipes, err
}

// start starts the command inside the job if breaking away is refused.
func start(cmd *exec.Cmd) (*os.Process, error) {
	attr := &os.ProcAttr{Env: cmd.Environ(), Files: []*os.File{nil, os.Stdout, os.Stderr}, Sys: cmd.SysProcAttr}
	p, err := os.StartProcess(cmd.Path, cmd.Args, attr)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) && attr.Sys.CreationFlags&windows.CREATE_BREAKAWAY_FROM_JOB != 0 {
		attr.Sys.CreationFlags &^= windows.CREATE_BREAKAWAY_FROM_JOB
		return os.StartProcess(cmd.Path, cmd.Args, attr)
	}
	return p, err
}

// No shape that works on Windows stops or wakes its own members.
func (*member) wakeNeighbours() {}
func (*member) wakeChildren()   {}
func (*member) stopChildren()   {}

// Windows has no zombies.
func (*member) reapChildren() {}
