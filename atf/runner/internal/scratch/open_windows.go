package scratch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/account"
)

const (
	tempVariable = "TMP"
	// lockName is the file in an area that its run keeps open with no sharing.
	lockName = "lock"
)

// isPlain reports whether path exists and is not a reparse point: a junction, a
// symbolic link or a mounted volume.
func isPlain(path string) (plain, dir bool, err error) {
	attributes, err := attributesOf(verbatim(path))
	return err == nil && attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0, attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0, err
}

func openDir(path string) (*os.File, error) {
	if plain, dir, _ := isPlain(path); !plain || !dir {
		return nil, &fs.PathError{Op: "open", Path: path, Err: windows.ERROR_DIRECTORY}
	}
	return os.Open(path)
}

func isOwnDir(path string) bool {
	if plain, dir, _ := isPlain(path); !plain || !dir {
		return false
	}
	security, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := security.Owner()
	if err != nil || owner == nil {
		return false
	}
	if me, err := windows.GetCurrentProcessToken().GetTokenUser(); err == nil && owner.Equals(me.User.Sid) {
		return true
	}
	// An administrator's files belong to the group.
	ours, _ := windows.Token(0).IsMember(owner)
	return ours
}

// lockDir returns errTaken if the directory is locked or gone.
func lockDir(path string) (io.Closer, error) {
	path = filepath.Join(path, lockName)
	name, err := windows.UTF16PtrFromString(verbatim(path))
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	// Access is denied to what is being deleted.
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, errTaken
	} else if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// removeLocked removes the lock file last, because it must close the file first. A
// run that takes the lock in between gets an empty directory, to use or to remove.
func removeLocked(path string, lock io.Closer) (err error) {
	for _, name := range readNames(path) {
		if name != lockName {
			_, failure := removeTree(filepath.Join(path, name))
			err = errors.Join(err, failure)
		}
	}
	lock.Close()
	if os.Remove(filepath.Join(path, lockName)) == nil {
		_ = os.Remove(path) // if anything is left, err or the lock's next holder reports it
	}
	return err
}

// openRegular opens a file, and returns its size.
func openRegular(path string, _ *account.Account) (*os.File, int64, error) {
	switch plain, dir, err := isPlain(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, fs.ErrNotExist
	case err != nil:
		return nil, 0, err
	case !plain:
		return nil, 0, errors.New("it is a symbolic link or a junction")
	case dir:
		return nil, 0, errors.New("it is not a regular file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}
