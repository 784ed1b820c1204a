//go:build unix

package guard

import (
	"bytes"
	"errors"
	"os/exec"
	"syscall"

	"github.com/atfrun/atfrun/internal/execvp"
	"github.com/atfrun/atfrun/internal/shebang"
)

// search calls try with each command that execvp would try for argv, until one starts.
func search(argv []string, try func(*exec.Cmd) error) error {
	err := execvp.Search(argv[0], func(path string) error {
		err := try(&exec.Cmd{Path: path, Args: argv})
		if errors.Is(err, syscall.ENOEXEC) && isText(path) { // a script with no #! line
			const shell = "/bin/sh"
			return try(&exec.Cmd{Path: shell, Args: append([]string{shell, "--", path}, argv[1:]...)})
		}
		return err
	})
	if errno, ok := err.(syscall.Errno); ok { //nolint:errorlint // only the search's own are bare
		return &StartError{Name: argv[0], Cause: errno}
	}
	return err
}

// isText keeps a binary for another machine from being read as a script.
func isText(path string) bool {
	head, err := shebang.Head(path)
	return err == nil && !bytes.Contains(head[:min(len(head), 128)], []byte{0})
}
