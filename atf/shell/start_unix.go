//go:build unix

package shell

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
)

func launchUnderShell(sh hostshell.Shell, args ...string) Launch {
	return Launch{Path: sh.Argv[0], Args: slices.Concat(sh.Argv, args), Interpreter: sh.Argv[0]}
}

// launchScript leaves other scripts to the kernel.
func launchScript(string, firstLine) (Launch, bool) { return Launch{}, false }

func libraryAdditions(hostshell.Shell) string { return "" }

func embeddedMain([]string) (code int, ok bool) { return 0, false }

// checkExecutable refuses a script that the kernel would not execute, although the
// shell needs only to read the script: the suite must not work under this runner
// alone.
func checkExecutable(script string) error {
	err := unix.Access(script, unix.X_OK)
	if err == nil {
		return nil
	}
	if info, statErr := os.Stat(script); statErr == nil && info.Mode()&0o111 == 0 {
		return fmt.Errorf("%s has no execute bit; give it one with chmod +x: %w", script, err)
	}
	return fmt.Errorf("%s may not be executed by this user, or its file system is mounted noexec: %w", script, err)
}

// execShell replaces this process with the shell, so that the script's signals and
// exit code are the ones that its runner sees.
func execShell(launch Launch) (int, error) {
	for _, entry := range launch.Env {
		name, value, _ := strings.Cut(entry, "=")
		os.Setenv(name, value)
	}
	return 0, syscall.Exec(launch.Path, launch.Args, os.Environ())
}
