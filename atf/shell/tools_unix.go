//go:build unix

package shell

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// installTools gives the program self the names atf-check and atf-sh in dir. It returns the files that it made.
func installTools(self, dir string) (_ checkCommand, made []string, _ error) {
	// A case may run as another user, who cannot reach a program in root's home
	// or in the build directory of "go run".
	if os.Geteuid() == 0 && !executableByAll(self) {
		private := filepath.Join(dir, ".atfrun")
		if copyProgram(self, private) == nil && unix.Access(private, unix.X_OK) == nil {
			self, made = private, []string{private}
		}
	}
	check, sh := filepath.Join(dir, "atf-check"), filepath.Join(dir, "atf-sh")
	return checkCommandAt(check), append(made, check, sh), errors.Join(os.Symlink(self, check), os.Symlink(self, sh))
}

func executableByAll(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for ; path != "/"; path = filepath.Dir(path) {
		if !othersMayExecute(path) {
			return false
		}
	}
	return true
}

func othersMayExecute(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o001 != 0
}

func copyProgram(from, to string) error {
	if resolved, err := filepath.EvalSymlinks(from); err == nil && othersMayExecute(resolved) && os.Link(resolved, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A child forked now would hold the copy open for writing until its exec,
	// and running the copy would fail with ETXTBSY meanwhile.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(0o755), target.Close())
}
