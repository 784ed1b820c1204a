//go:build unix

package scratch

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const (
	tempVariable = "TMPDIR"
	dirFlags     = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
)

func openDir(path string) (*os.File, error) {
	fd, err := unix.Open(path, dirFlags, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func isOwnDir(path string) bool {
	var info unix.Stat_t
	return unix.Lstat(path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR && int(info.Uid) == os.Geteuid()
}

// lockDir returns errTaken if the directory is locked or gone.
func lockDir(path string) (io.Closer, error) {
	dir, err := openDir(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errTaken
	} else if err != nil {
		return nil, err
	}
	err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if _, gone := os.Lstat(path); errors.Is(err, unix.EWOULDBLOCK) || gone != nil {
		dir.Close()
		return nil, errTaken
	} else if err != nil {
		dir.Close()
		return nil, errNoLocks
	}
	return dir, nil
}

func removeLocked(path string, lock io.Closer) error {
	defer lock.Close()
	_, err := removeTree(path)
	return err
}

// openRegular opens a file that the owner (nil: anyone) made, and returns its size.
func openRegular(path string, owner *account.Account) (*os.File, int64, error) {
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	var info unix.Stat_t
	if errors.Is(err, unix.ENOENT) {
		return nil, 0, fs.ErrNotExist
	} else if err != nil {
		// Each system has its own errno for a link.
		if unix.Lstat(path, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFLNK {
			return nil, 0, errors.New("it is a symbolic link")
		}
		return nil, 0, err
	}
	switch err = unix.Fstat(fd, &info); {
	case err != nil:
	case info.Mode&unix.S_IFMT != unix.S_IFREG:
		err = errors.New("it is not a regular file")
	case owner != nil && info.Uid != owner.UID: // a hard link, or moved here
		err = errors.New("it belongs to another user")
	default:
		err = unix.SetNonblock(fd, false) // or os.NewFile would try to poll it
	}
	if err != nil {
		unix.Close(fd)
		return nil, 0, err
	}
	return os.NewFile(uintptr(fd), path), info.Size, nil
}
