//go:build !netbsd

package shapes

import (
	"errors"
	"os"
	"os/exec"
)

// Only on NetBSD is posix_spawn a system call that Go can make.
func posixSpawn(*exec.Cmd, memberArgs, *os.File, *os.File) (*os.Process, error) {
	return nil, errors.ErrUnsupported
}
