package runner

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/killtree"
)

const limitsHint = "if memory or handles ran out, run fewer jobs"

// workDirVariables points the home and temporary directories at dir, under both
// their Windows names and the Unix names that ported tools read. The SYSTEM account,
// which a CI agent may run as, goes by SystemTemp and ignores TMP.
func workDirVariables(dir string) []string {
	return []string{"HOME=" + dir, "TMPDIR=" + dir, "USERPROFILE=" + dir, "TMP=" + dir, "TEMP=" + dir, "SystemTemp=" + dir}
}

// canonicalVariable returns one spelling of a name, since Windows ignores its case.
func canonicalVariable(name string) string { return strings.ToUpper(name) }

// linkDir copies the directory if it cannot link to it, which takes a privilege.
// Wine reports success without making a link, so the result is checked.
func linkDir(dir, link string) error {
	if os.Symlink(dir, link) == nil {
		if _, err := os.Stat(link); err == nil {
			return nil
		}
	}
	return os.CopyFS(link, os.DirFS(dir))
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
