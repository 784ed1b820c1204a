//go:build unix

package check

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
)

// captureFile returns an empty file with no name.
func captureFile() (*os.File, error) {
	dir := os.TempDir()
	fd, err := openUnnamed(dir)
	if err != nil {
		// A test may point TMPDIR anywhere for the sake of the command under test.
		var second error
		if fd, second = openUnnamed("/tmp"); second != nil {
			return nil, &fs.PathError{Op: "create a file in", Path: dir, Err: err}
		}
	}
	// Unlike os.OpenFile, this does not start the runtime's poller.
	return os.NewFile(uintptr(fd), "captured output"), nil
}

func createAndUnlink(dir string) (int, error) {
	path := dir + "/check." + strconv.FormatUint(rand.Uint64(), 36)
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, captureMode)
	if err == nil {
		_ = syscall.Unlink(path) // the file is usable even if its name stays
	}
	return fd, err
}
