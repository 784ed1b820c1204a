package scratch

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// busyTimeout is how long removeTree retries. Virus scanners and indexers open new
// files for a moment, and an open file cannot be removed.
const busyTimeout = time.Second

// Windows has no fast path, so removeTree does all the work.
func removeIfEmpty(string) bool { return false }
func clearForReuse(*Case) bool  { return false }

// removeTree removes a junction or a link itself, and never what it leads to.
func removeTree(path string) (unmounted []string, err error) {
	deadline := time.Now().Add(busyTimeout)
	for pause := time.Millisecond; ; pause *= 2 {
		if err = remove(verbatim(path), errors.Is(err, fs.ErrPermission)); err == nil || time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(pause)
	}
}

// verbatim returns the form of an absolute path that may be long, and in which
// "nul" and "name." are names like any other.
func verbatim(path string) string {
	switch {
	case strings.HasPrefix(path, `\\?\`), strings.HasPrefix(path, `\\.\`):
		return path
	case strings.HasPrefix(path, `\\`):
		return `\\?\UNC` + path[1:]
	}
	return `\\?\` + path
}

func attributesOf(path string) (uint32, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return 0, err
	}
	attributes, err := windows.GetFileAttributes(name)
	if err != nil {
		return 0, err
	}
	return attributes, nil
}

// remove goes on past a failure, and returns the first.
func remove(path string, force bool) error {
	attributes, err := attributesOf(path)
	const kind = windows.FILE_ATTRIBUTE_DIRECTORY | windows.FILE_ATTRIBUTE_REPARSE_POINT
	if attributes&kind == windows.FILE_ATTRIBUTE_DIRECTORY {
		if force {
			grantOwnerAccess(path) // its rights decide whether what is in it can be removed
		}
		if err := removeEntries(path, force); err != nil {
			return err
		}
	}
	if err == nil {
		err = unlink(path, attributes)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &fs.PathError{Op: "remove", Path: strings.TrimPrefix(path, `\\?\`), Err: err}
}

func removeEntries(path string, force bool) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if failure := remove(path+`\`+entry.Name(), force); err == nil {
			err = failure
		}
	}
	return err
}

func unlink(path string, attributes uint32) error {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	if attributes&windows.FILE_ATTRIBUTE_READONLY != 0 {
		_ = windows.SetFileAttributes(name, windows.FILE_ATTRIBUTE_NORMAL) // if this was needed, the removal fails
	}
	if attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0 {
		return windows.RemoveDirectory(name)
	}
	return windows.DeleteFile(name)
}

// grantOwnerAccess gives a directory's owner full access to it, if it can. Unlike
// SetNamedSecurityInfo, it changes nothing below the directory.
func grantOwnerAccess(path string) {
	name, nameErr := syscall.UTF16PtrFromString(path)
	rights, err := windows.SecurityDescriptorFromString("D:P(A;;FA;;;OW)")
	if nameErr != nil || err != nil {
		return
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	dir, err := windows.CreateFile(name, windows.WRITE_DAC, shared, nil, windows.OPEN_EXISTING,
		windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return
	}
	defer windows.CloseHandle(dir) //nolint:errcheck // it holds no data
	_ = windows.SetKernelObjectSecurity(dir, windows.DACL_SECURITY_INFORMATION, rights)
}
