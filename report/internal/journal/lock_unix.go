//go:build unix

package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openAsNamed keeps a file that is swapped for a link or a FIFO, after it was
// looked at, from being followed or waited on.
const openAsNamed = unix.O_NOFOLLOW | unix.O_NONBLOCK

// lock marks a journal as being written until it is closed or we die. It waits
// only for a reader that is in the middle of calling locked. A file system
// without locks is no reason to refuse to store a run.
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
