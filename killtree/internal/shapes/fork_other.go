//go:build !linux && !netbsd && !freebsd

package shapes

import "errors"

// A bare fork of a Go process is safe only where system calls can be made
// without the C library, and where it has been tried.
const canFork = false

func (*member) prepare()                   {}
func (*member) fork(position) (int, error) { return 0, errors.ErrUnsupported }
