// Package hostshell picks the shell behind atf-sh and atf-check -x.
package hostshell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Variable is the environment variable by which a user chooses the shell.
const Variable = "ATF_SHELL"

// CallerVariable is set for atf-check when its parent is the shell that runs a
// test program. It is not passed on to the command.
const CallerVariable = "__atf_caller"

// CaptureVariable names a directory for the files in which atf-check collects a
// command's output. A runner sets it to read those of a check that is still running.
const CaptureVariable = "__atf_capture"

// CaptureName returns the name there of one atf-check's "stdout" or "stderr".
func CaptureName(pid int, stream string) string { return stream + "." + strconv.Itoa(pid) }

// Lean is the value of CallerVariable when GOMAXPROCS too is meant for
// atf-check alone.
const Lean = "lean"

// A Shell is a POSIX shell on this machine.
type Shell struct {
	// Argv starts it; what follows is read as sh reads its arguments.
	Argv []string
	// Embedded is set if it is this very program, as on Windows without an sh.
	Embedded bool
}

// Default returns the shell that ATF_SHELL names, or else this system's best.
func Default() Shell {
	if name := os.Getenv(Variable); name != "" {
		return Named(name)
	}
	return systemShell()
}

// program resolves a name now, so that it means the same in a work directory.
// One that is not found stays as it is, for the error when it is started.
func program(name string) Shell {
	if path, err := exec.LookPath(name); err == nil {
		if path, err = filepath.Abs(path); err == nil {
			name = path
		}
	}
	return Shell{Argv: []string{name}}
}
