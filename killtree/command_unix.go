//go:build unix

package killtree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func isPathVariable(name string) bool { return name == "PATH" }

// findProgram returns path as it is, since the child reads it after its chdir.
func findProgram(dir, path string) (string, error) {
	seen := path
	if dir != "" && !filepath.IsAbs(path) {
		seen = dir + "/" + path
	}
	info, err := os.Stat(seen)
	if err != nil {
		return "", errors.Unwrap(err) // the caller names the file
	}
	if info.IsDir() || errors.Is(unix.Access(seen, unix.X_OK), unix.EACCES) {
		return "", errNotExecutable
	}
	return path, nil
}

// chooseInterpreter does nothing, since the kernel reads a script's #! line.
func chooseInterpreter(*exec.Cmd) error { return nil }
