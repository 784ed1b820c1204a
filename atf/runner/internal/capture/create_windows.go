package capture

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/atf/internal/account"
)

// create opens the file twice, since a read on Windows moves the position that the command writes
// at. An append-only handle has no such position, but MSYS2's programs treat it as not writable.
func create(path string, _ *account.Account) (*File, error) {
	writer, err := open(path, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, windows.CREATE_NEW, windows.FILE_FLAG_DELETE_ON_CLOSE)
	if err != nil {
		return nil, err
	}
	reader, err := open(path, windows.GENERIC_READ, windows.OPEN_EXISTING, 0)
	if err != nil {
		writer.Close()
		return nil, err
	}
	return &File{file: reader, writer: writer}, nil
}

func open(path string, access, disposition, flags uint32) (*os.File, error) {
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, access, shared, nil, disposition, flags|windows.FILE_ATTRIBUTE_TEMPORARY, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}
