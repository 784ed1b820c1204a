package hostshell

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/internal/msys"
)

// EmbeddedFlag makes atf-sh a plain shell.
const EmbeddedFlag = "--embedded"

// Verbatim is shell code to put before atf-check or atf-sh, so that the shell does not
// rewrite their arguments. They undo it with [RestoreEnvironment].
const Verbatim = msys.Verbatim

// RestoreEnvironment undoes [Verbatim].
func RestoreEnvironment() { msys.RestoreEnvironment() }

// Named returns the shell with the given path or name. "embedded" is the one
// in this program.
func Named(name string) Shell {
	if name == "embedded" {
		return embedded()
	}
	if !strings.HasPrefix(name, "/") {
		return Shell{Argv: []string{behindLauncher(program(name).Argv[0])}}
	}
	// A Unix path such as /bin/bash means nothing here: take that shell from
	// beside sh. The bash.exe in PATH may be WSL's, which runs in another system.
	system := systemShell()
	if !system.Embedded {
		if sibling, err := exec.LookPath(filepath.Join(filepath.Dir(system.Argv[0]), path.Base(name))); err == nil {
			return Shell{Argv: []string{sibling}}
		}
	}
	return system
}

func systemShell() Shell {
	for path := range installed {
		return Shell{Argv: []string{path}}
	}
	return embedded()
}

// installed yields the sh of each installation in the usual places, the best first.
func installed(yield func(path string) bool) {
	found := func(candidate string) (stop bool) {
		path, err := exec.LookPath(candidate)
		return err == nil && !yield(behindLauncher(path))
	}
	if found("sh.exe") {
		return
	}
	// Git's installer puts only its cmd folder in PATH.
	if git, err := exec.LookPath("git.exe"); err == nil && found(filepath.Join(git, `..\..\usr\bin\sh.exe`)) {
		return
	}
	if dir := os.Getenv("ProgramFiles"); dir != "" && found(dir+`\Git\usr\bin\sh.exe`) {
		return
	}
	if drive := os.Getenv("SystemDrive"); drive != "" {
		found(drive + `\msys64\usr\bin\sh.exe`)
	}
}

// behindLauncher returns the real shell for one in Git's bin folder. That is a native
// program which starts it, and so would be given a command line by the wrong rules.
func behindLauncher(shell string) string {
	if inner := filepath.Join(shell, `..\..\usr\bin`, filepath.Base(shell)); msys.IsProgram(inner) && !msys.IsProgram(shell) {
		return inner
	}
	return shell
}

// MSYSShells returns the sh of each MSYS installation that a case is likely to use: those
// in the usual places, and that of the chosen shell.
func MSYSShells() []string {
	shells := append(slices.Collect(installed), MSYSShellOf(Default().Argv[0])...)
	return slices.DeleteFunc(shells, func(shell string) bool { return !msys.IsProgram(shell) })
}

// MSYSShellOf returns the MSYS sh that lies beside a program, or nothing.
func MSYSShellOf(program string) []string {
	if shell := filepath.Join(filepath.Dir(program), "sh.exe"); msys.IsProgram(shell) {
		return []string{shell}
	}
	return nil
}

// NativePath returns the name by which Windows knows a file that a script has named.
// To an MSYS shell, /tmp/x and /c/x are paths in a tree of its own.
func NativePath(path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	shell := Default().Argv[0]
	if !msys.IsProgram(shell) {
		return path
	}
	cmd := exec.Command(filepath.Join(filepath.Dir(shell), "cygpath.exe"), "--windows", "--codepage", "UTF8", path)
	if msys.Prepare(cmd) != nil {
		return path
	}
	native, err := cmd.Output()
	if err != nil {
		return path // and the error for it names the path that the script gave
	}
	return strings.TrimRight(string(native), "\r\n")
}

func embedded() Shell {
	argv, err := helper.Argv(helper.Shell)
	if err != nil {
		return Shell{Argv: []string{"sh.exe"}} // which is not found, and says so when it is started
	}
	return Shell{Argv: append(argv, EmbeddedFlag), Embedded: true}
}
