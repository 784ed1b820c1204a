// Package shell is atf-sh: it runs test programs that are shell scripts, with
// a library of its own, so that ATF need not be installed.
//
// [Main] is the interpreter that a script names in its first line. A [Launcher]
// lets a runner start the shell directly instead.
//
// Scripts reach atf-check and atf-sh by running the current executable again.
// A program that calls runner.Init or driver.Init is ready for that. Any other
// must hand over to check.Main when it is named atf-check or its first argument
// is "check", and to [Main] when it is named atf-sh or its first argument is "sh".
package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/check"
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

const help = `Usage: atf-sh [-s SHELL] SCRIPT [ARGUMENT...]

Run a test program that is a shell script, with the atf-sh library loaded.

  -s SHELL  the shell to use; by default $ATF_SHELL, else bash on Linux, else sh

The script takes:
  -l              list the cases
  -r FILE         write the result there instead of to stdout
  -s DIR          the source directory
  -v NAME=VALUE   set a configuration variable
  CASE[:cleanup]  run that case's body, or its cleanup routine

Examples:
  atf-sh ./t_sort -l
  atf-sh -s /bin/dash ./t_sort -v size=10 numeric
`

// checkFlag makes atf-sh act as atf-check, where it has no other name.
const checkFlag = "--atf-check"

// A usageError is worded as ATF words it, since scripts match the text.
type usageError string

func (e usageError) Error() string { return string(e) }

// Main runs atf-sh with the given arguments, which leave out the program's
// name, and returns the exit code. On Unix it returns only for help or an
// error, because the shell replaces this process.
func Main(args []string) int {
	hostshell.RestoreEnvironment()
	if code, ok := embeddedMain(args); ok {
		return code
	}
	if len(args) > 0 && args[0] == checkFlag {
		return check.Main(args[1:])
	}
	if len(args) > 0 && args[0] == "--help" {
		fmt.Fprint(os.Stdout, help)
		return 0
	}
	code, err := interpret(args)
	if err == nil {
		return code
	}
	fmt.Fprintf(os.Stderr, "atf-sh: ERROR: %v\n", err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintln(os.Stderr, "atf-sh: See atf-sh --help for usage details.")
	}
	return 1
}

func interpret(args []string) (int, error) {
	sh, args, err := parseOptions(args)
	if err != nil {
		return 0, err
	}
	if len(args) == 0 {
		return 0, usageError("No test program provided")
	}
	script := args[0]
	first, err := readFirstLine(hostshell.NativePath(script))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, usageError("The test program '" + script + "' does not exist")
	}
	if err == nil {
		err = first.defect(script)
	}
	if err != nil {
		return 0, err
	}
	atfCheck, err := findCheckCommand()
	if err != nil {
		return 0, err
	}
	launch := launchWithLibrary(sh, atfCheck, script)
	launch.Args = append(launch.Args, args[1:]...)
	code, err := execShell(launch)
	if err != nil {
		return 0, shellError(sh, err)
	}
	return code, nil
}

// parseOptions reads atf-sh's own options, from its command line or a #! line.
func parseOptions(args []string) (sh hostshell.Shell, rest []string, err error) {
	sh = hostshell.Default()
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; args = args[1:] {
		name, ok := strings.CutPrefix(args[0], "-s")
		switch {
		case strings.TrimSpace(args[0]) == "--":
			return sh, args[1:], nil
		case !ok:
			return sh, nil, usageError("Unknown option " + args[0] + ".")
		case name == "" && len(args) == 1:
			return sh, nil, usageError("Option -s requires an argument.")
		case name == "":
			args = args[1:]
			name = args[0]
		}
		// The kernel passes "-s /bin/sh" from a #! line as one word, and NetBSD's
		// leaves a trailing blank in it.
		sh = hostshell.Named(strings.TrimSpace(name))
	}
	return sh, args, nil
}

func shellError(sh hostshell.Shell, cause error) error {
	// The cause is not wrapped, so that it is not taken for a fault of the script.
	return fmt.Errorf("cannot run the shell %s: %s (choose another with %s or atf-sh -s)",
		sh.Argv[0], cause.Error(), hostshell.Variable)
}

// findCheckCommand prefers a link to this program that is named atf-check, because
// other programs can run $Atf_Check only if it is a file.
func findCheckCommand() (checkCommand, error) {
	argv, err := helper.Argv(helper.Check)
	if err != nil {
		return checkCommand{}, err
	}
	self := argv[0]
	dirs := append([]string{filepath.Dir(os.Args[0]), filepath.Dir(self)}, filepath.SplitList(os.Getenv("PATH"))...)
	for _, dir := range dirs {
		if path := filepath.Join(dir, "atf-check"); filepath.IsAbs(path) && sameFile(path, self) {
			return checkCommandAt(path), nil
		}
	}
	if strings.TrimSuffix(filepath.Base(self), ".exe") == "atf-sh" {
		// A copy under this name would take "check" for a script.
		return checkCommand{argv: []string{self, checkFlag}}, nil
	}
	return checkCommand{argv: argv}, nil
}

func sameFile(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}
