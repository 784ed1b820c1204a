package testenv

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

func openPty() (master int, name string, err error) {
	if master, err = unix.Open("/dev/ptmx", ptyFlags, 0); err != nil {
		return -1, "", err
	}
	var device unix.Stat_t
	err = errors.Join(unix.IoctlSetInt(master, unix.TIOCPTYGRANT, 0), unix.IoctlSetInt(master, unix.TIOCPTYUNLK, 0), unix.Fstat(master, &device))
	return master, fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(device.Rdev))), err
}
