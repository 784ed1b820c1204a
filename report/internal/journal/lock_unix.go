//go:build unix

package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// safeOpenFlags keep open from following a link or blocking on a FIFO, should one
// replace the file after it was checked.
const safeOpenFlags = unix.O_NOFOLLOW | unix.O_NONBLOCK

// lock marks a journal as being written until it is closed or this process dies.
// It blocks only while a reader is inside locked. Errors are ignored, so that a
// run can be stored on a file system without locks.
func lock(file *os.File) {
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX), unix.EINTR) {
		continue
	}
}

func locked(file *os.File) bool {
	err := unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		_ = unix.Flock(int(file.Fd()), unix.LOCK_UN) // closing the file does it too
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}
