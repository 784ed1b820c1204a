package testenv

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func openPty() (master int, name string, err error) {
	fd, _, errno := unix.Syscall(unix.SYS_POSIX_OPENPT, ptyFlags, 0, 0)
	if errno != 0 {
		return -1, "", errno
	}
	number, err := unix.IoctlGetInt(int(fd), unix.TIOCGPTN)
	return int(fd), "/dev/pts/" + strconv.Itoa(number), err
}
