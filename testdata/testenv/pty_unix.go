//go:build unix

package testenv

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const ptyFlags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC

// ErrNoPty is for a test to skip on.
var ErrNoPty = errors.New("this machine gives no pseudo-terminal")

// OpenPty returns the two ends of a new pseudo-terminal, which the caller closes.
func OpenPty() (master, slave *os.File, err error) {
	fd, name, err := openPty()
	if fd < 0 {
		return nil, nil, fmt.Errorf("%w: %w", ErrNoPty, err)
	}
	if master = os.NewFile(uintptr(fd), "pty"); err == nil {
		slave, err = os.OpenFile(name, ptyFlags, 0)
	}
	if err != nil {
		master.Close()
		return nil, nil, err
	}
	return master, slave, nil
}
