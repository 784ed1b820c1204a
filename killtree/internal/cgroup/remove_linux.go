package cgroup

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Remove unlocks the cgroup, and removes it with any that its processes made. A
// cgroup that is not empty stays, for a later [RemoveStale].
func (c *Cgroup) Remove() error {
	defer unix.Close(c.fd)
	if c.events >= 0 {
		defer unix.Close(c.events)
	}
	if err := removeAt(unix.AT_FDCWD, c.path); err != nil {
		return &fs.PathError{Op: "remove", Path: c.path, Err: err}
	}
	return nil
}

// removeAt goes by descriptors and resets modes, since a tree can nest cgroups
// deeper than a path may be long, and can take away its own access to them.
func removeAt(parent int, name string) error {
	if err := unix.Unlinkat(parent, name, unix.AT_REMOVEDIR); !errors.Is(err, unix.EBUSY) {
		return unlessRemoved(err)
	}
	_ = unix.Fchmodat(parent, name, 0o755, 0) // the open says whether it was needed
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return unlessRemoved(err)
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	entries, _ := dir.ReadDir(0) // whatever stays makes the last step fail
	for _, entry := range entries {
		if entry.IsDir() {
			_ = removeAt(fd, entry.Name())
		}
	}
	return unlessRemoved(unix.Unlinkat(parent, name, unix.AT_REMOVEDIR))
}

func unlessRemoved(err error) error {
	if isRemoved(err) {
		return nil
	}
	return err
}

// isRemoved allows for ENODEV, which a file of a removed cgroup gives once it is open.
func isRemoved(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENODEV) }
