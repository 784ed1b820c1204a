package check

import "golang.org/x/sys/unix"

func openUnnamed(dir string) (int, error) {
	fd, err := unix.Open(dir, unix.O_RDWR|unix.O_TMPFILE|unix.O_CLOEXEC, captureMode)
	if err != nil {
		return createAndUnlink(dir) // not every file system has O_TMPFILE
	}
	return fd, nil
}
