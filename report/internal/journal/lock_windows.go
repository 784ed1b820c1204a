package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

const safeOpenFlags = 0

// lockedByte lies past the end of any journal, because a lock on Windows also
// keeps others from reading the bytes that it covers.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

// lock marks a journal as being written until it is closed or this process dies.
// Errors are ignored, so that a run can be stored on a file system without locks.
func lock(file *os.File) {
	_ = windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, lockedByte())
}

func locked(file *os.File) bool {
	handle := windows.Handle(file.Fd())
	err := windows.LockFileEx(handle, windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockedByte())
	if err == nil {
		_ = windows.UnlockFileEx(handle, 0, 1, 0, lockedByte()) // closing the file does it too
	}
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
