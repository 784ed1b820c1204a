package runner

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/killtree"
)

const limitsRemedy = "if memory or handles ran out, run fewer jobs"

// workDirVariables has the names that Windows programs read, and those of Unix
// for the ports of its tools.
func workDirVariables(dir string) []string {
	return []string{"HOME=" + dir, "TMPDIR=" + dir, "USERPROFILE=" + dir, "TMP=" + dir, "TEMP=" + dir}
}

// systemCommand takes no account, since Windows cannot change to one without its password.
func systemCommand(path string, argv, env []string, dir string, _ *account.Account) *exec.Cmd {
	cmd := killtree.CommandIn(context.Background(), dir, env, path, argv[1:]...)
	if cmd.Args[0] == path { // it is not PowerShell's name
		cmd.Args[0] = argv[0]
	}
	return cmd
}

func isExhaustion(errno syscall.Errno) bool {
	switch errno {
	case windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_NO_SYSTEM_RESOURCES,
		windows.ERROR_COMMITMENT_LIMIT, windows.ERROR_NOT_ENOUGH_QUOTA, windows.ERROR_TOO_MANY_OPEN_FILES:
		return true
	}
	return false
}
