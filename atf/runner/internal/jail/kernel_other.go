//go:build !freebsd

package jail

import (
	"errors"
	"os/exec"
)

// Enter fails, since there is no jail to enter.
func Enter(*exec.Cmd, string) error { return errors.ErrUnsupported }

func maxChildren() int         { return 0 }
func find(string) (int, error) { return 0, errNotFound }
func list() ([]string, error)  { return nil, nil }
func remove(int) error         { return errNotFound }
