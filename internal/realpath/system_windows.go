package realpath

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// askSystem reports false if there is no such file.
func askSystem(path string) (string, bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	buf := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &buf[0], uint32(len(buf)), 0); err == nil {
		return windows.UTF16ToString(buf), true
	}
	// Some RAM disks cannot answer. The path works as it is.
	path, err = filepath.Abs(path)
	return path, err == nil
}
