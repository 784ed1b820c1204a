package testenv

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func openPty() (master int, name string, err error) {
	if master, err = unix.Open("/dev/ptmx", ptyFlags, 0); err != nil {
		return -1, "", err
	}
	if err = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return master, "", err
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	return master, "/dev/pts/" + strconv.Itoa(int(number)), err
}
