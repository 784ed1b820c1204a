//go:build darwin || freebsd || netbsd

package scratch

import (
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// unmount unmounts a file system, after those below it.
func unmount(in directory, name string) error {
	path := in.join(name)
	if unix.Unmount(path, 0) == nil {
		return nil
	}
	// It is busy with mounts of its own, which show as changes of device.
	var below []string
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		var inner, outer unix.Stat_t
		if err == nil && entry.IsDir() && dir != path &&
			unix.Lstat(dir, &inner) == nil && unix.Lstat(filepath.Dir(dir), &outer) == nil && inner.Dev != outer.Dev {
			below = append(below, dir)
		}
		return nil
	})
	for _, dir := range slices.Backward(below) {
		for range maxStackedMounts {
			if unix.Unmount(dir, 0) != nil {
				break // if a mount stays, the final unmount fails
			}
		}
	}
	return unix.Unmount(path, 0)
}
