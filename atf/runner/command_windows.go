package runner

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/killtree"
)

const limitsHint = "if memory or handles ran out, run fewer jobs"

// workDirVariables points the home and temporary directories at dir, under both
// their Windows names and the Unix names that ported tools read.
func workDirVariables(dir string) []string {
	return []string{"HOME=" + dir, "TMPDIR=" + dir, "USERPROFILE=" + dir, "TMP=" + dir, "TEMP=" + dir}
}

// systemCommand ignores the account, since Windows cannot switch to one without its password.
func systemCommand(path string, argv, env []string, dir string, _ *account.Account) *exec.Cmd {
	cmd := killtree.CommandIn(context.Background(), dir, env, path, argv[1:]...)
	if cmd.Args[0] == path { // unless CommandIn put PowerShell in front
		cmd.Args[0] = argv[0]
	}
	return cmd
}

func isOutOfResources(errno syscall.Errno) bool {
	switch errno {
	case windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_NO_SYSTEM_RESOURCES,
		windows.ERROR_COMMITMENT_LIMIT, windows.ERROR_NOT_ENOUGH_QUOTA, windows.ERROR_TOO_MANY_OPEN_FILES:
		return true
	}
	return false
}
