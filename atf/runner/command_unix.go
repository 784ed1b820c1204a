//go:build unix

package runner

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const limitsHint = "if processes or descriptors ran out, run fewer jobs or raise ulimit -u and -n"

func workDirVariables(dir string) []string { return []string{"HOME=" + dir, "TMPDIR=" + dir} }

func canonicalVariable(name string) string { return name }

func linkDir(dir, link string) error { return os.Symlink(dir, link) }

func systemCommand(path string, argv, env []string, dir string, user *account.Account) *exec.Cmd {
	cmd := &exec.Cmd{Path: path, Args: argv, Env: env, Dir: dir}
	if user != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Credential: &syscall.Credential{Uid: user.UID, Gid: user.GID, Groups: []uint32{user.GID}},
		}
	}
	return cmd
}

func isOutOfResources(errno syscall.Errno) bool {
	return errno == syscall.EAGAIN || errno == syscall.ENOMEM || errno == syscall.EMFILE || errno == syscall.ENFILE
}
