package shell

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/msys"
)

func launchUnderShell(sh hostshell.Shell, args ...string) Launch {
	launch := Launch{Path: sh.Argv[0], Args: slices.Concat(sh.Argv, args), Interpreter: sh.Argv[0]}
	if sh.Embedded {
		launch.Interpreter = "the embedded shell"
		return launch
	}
	// cat, sort and the rest lie beside sh, and must come before Windows's own
	// sort and find.
	launch.Env = []string{"PATH=" + filepath.Dir(sh.Argv[0]) + ";" + os.Getenv("PATH")}
	return launch
}

// launchScript does for shell scripts what a Unix kernel does.
func launchScript(script string, first firstLine) (Launch, bool) {
	script = filepath.ToSlash(script)
	switch {
	case first.namesAtfSh(): // the system's atf-sh, which the shell must find
		return launchUnderShell(hostshell.Default(), slices.Concat([]string{"-c", `"$0" "$@"`, first.Name}, first.Args, []string{script})...), true
	case first.namesShell():
		sh := hostshell.Named("/bin/" + path.Base(first.Name))
		if os.Getenv(hostshell.Variable) != "" {
			sh = hostshell.Default()
		}
		return launchUnderShell(sh, append(first.Args, script)...), true
	case first.Name == "" && hasShellExtension(script):
		return launchUnderShell(hostshell.Default(), script), true
	}
	return Launch{}, false
}

func (f firstLine) namesShell() bool {
	switch path.Base(f.Name) {
	case "sh", "ash", "bash", "dash", "ksh", "mksh":
		return true
	}
	return false
}

func hasShellExtension(script string) bool { return strings.EqualFold(filepath.Ext(script), ".sh") }

// checkExecutable has nothing to check: Windows has no execute bit.
func checkExecutable(string) error { return nil }

// installTools writes atf-check and atf-sh as scripts, and returns the files that it made.
// A link to this program could not be removed while it runs.
func installTools(_, dir string) (_ checkCommand, made []string, _ error) {
	check, sh := filepath.Join(dir, "atf-check"), filepath.Join(dir, "atf-sh")
	argv, err := installScript(helper.Check, check)
	if err != nil {
		return checkCommand{}, nil, err
	}
	_, err = installScript(helper.Shell, sh)
	return checkCommand{argv: argv, path: check}, []string{check, sh}, err
}

// installScript returns the command that the script runs.
func installScript(mode helper.Mode, path string) ([]string, error) {
	argv, err := helper.Argv(mode)
	if err != nil {
		return nil, err
	}
	script := "#!/bin/sh\n" + hostshell.Verbatim + "exec " + quote(filepath.ToSlash(argv[0])) + " " + argv[1] + ` "$@"` + "\n"
	return argv, os.WriteFile(path, []byte(script), 0o755)
}

// execShell runs the shell as a child, since Windows cannot replace a process.
func execShell(launch Launch) (int, error) {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the script to handle
	cmd := exec.Command(launch.Path, launch.Args[1:]...)
	cmd.Env = append(os.Environ(), launch.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := msys.Prepare(cmd); err != nil {
		return 0, err
	}
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
