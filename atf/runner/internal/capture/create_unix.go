//go:build unix

package capture

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/internal/account"
)

func create(path string, owner *account.Account) (*File, error) {
	// os.OpenFile would spend four more system calls on trying to poll it.
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_APPEND|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	err = os.Remove(path)
	if owner != nil { // so that it may open /dev/stdout
		err = errors.Join(err, file.Chown(int(owner.UID), int(owner.GID)))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{file: file, writer: file}, nil
}
