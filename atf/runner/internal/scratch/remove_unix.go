//go:build unix

package scratch

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	// maxDepth bounds the directories that are open at once. A deeper one is
	// moved to the top, and removed from there.
	maxDepth = 16
	// maxStackedMounts bounds the unmounts at one path.
	maxStackedMounts = 64
)

// removeIfEmpty and clearForReuse are the fast path for a case that left no files,
// as most do. Neither follows a link.
func removeIfEmpty(dir string) bool { return unix.Rmdir(dir) == nil }

// clearForReuse removes the result file, and reports whether the case's directory
// is then empty, with its original mode and owner.
func clearForReuse(c *Case) bool {
	dir, err := openDir(c.path)
	if err != nil {
		return false
	}
	defer dir.Close()
	fd := int(dir.Fd())
	_ = unix.Unlinkat(fd, resultName, 0) // it may have written none
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&0o7777 != dirMode || int(info.Uid) != os.Geteuid() {
		return false
	}
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// A remover removes one tree. It works relative to open directories, so that no
// path is too long and none can be redirected, and it goes on past a failure.
type remover struct {
	top directory
	// moved are the names of deep directories that were moved into top.
	moved     []string
	unmounted []string
	err       error
}

// A directory is an open directory. Its path is for messages.
type directory struct {
	fd    int
	path  string
	depth int
}

func (p directory) join(name string) string { return filepath.Join(p.path, name) }

func removeTree(path string) (unmounted []string, err error) {
	var r remover
	r.remove(directory{fd: unix.AT_FDCWD}, path)
	return r.unmounted, r.err
}

func (r *remover) remove(in directory, name string) {
	err := unlink(in, name)
	// The kernel returns EBUSY for a mount point before it checks for entries. That is
	// the only way to detect a bind mount from the same file system.
	for range maxStackedMounts {
		if !errors.Is(err, unix.EBUSY) {
			break
		}
		if err = unmount(in, name); err != nil {
			r.fail("unmount", in.join(name), err)
			return
		}
		r.unmounted = append(r.unmounted, in.join(name))
		err = unlink(in, name)
	}
	if errors.Is(err, unix.EPERM) {
		err = withFlagsCleared(in, name, func() error { return unlink(in, name) })
	}
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		err = withFlagsCleared(in, name, func() error { return r.removeNonEmpty(in, name) })
	}
	r.fail("remove", in.join(name), err)
}

// removeNonEmpty removes a directory that is not empty.
func (r *remover) removeNonEmpty(in directory, name string) error {
	if in.depth >= maxDepth {
		return r.moveToTop(in, name)
	}
	if err := r.removeEntries(in, name); err != nil {
		return err
	}
	return unix.Unlinkat(in.fd, name, unix.AT_REMOVEDIR)
}

// unlink removes a file, a link or an empty directory.
func unlink(in directory, name string) error {
	err := unix.Unlinkat(in.fd, name, 0)
	if errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM) { // for a directory: EISDIR on Linux, EPERM on the BSDs
		if dirErr := unix.Unlinkat(in.fd, name, unix.AT_REMOVEDIR); !errors.Is(dirErr, unix.ENOTDIR) {
			return dirErr
		}
	}
	return err
}

// openForRemoval opens a directory and gives its owner permission to empty it.
func openForRemoval(in directory, name string) (*os.File, error) {
	fd, err := unix.Openat(in.fd, name, dirFlags, 0)
	// This chmod could be redirected by a link, so root never makes it. Root does not
	// need it, and may be cleaning up after another user.
	if errors.Is(err, unix.EACCES) && os.Geteuid() != 0 && unix.Fchmodat(in.fd, name, 0o700, 0) == nil {
		fd, err = unix.Openat(in.fd, name, dirFlags, 0)
	}
	if err != nil {
		return nil, err
	}
	var inner, outer unix.Stat_t
	if err = unix.Fstat(fd, &inner); err == nil && in.depth > 0 {
		if err = unix.Fstat(in.fd, &outer); err == nil && inner.Dev != outer.Dev {
			err = errors.New("it is on another file system")
		}
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	if inner.Mode&0o700 != 0o700 {
		_ = unix.Fchmod(fd, 0o700) // if this was needed, the removal fails
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (r *remover) removeEntries(in directory, name string) error {
	dir, err := openForRemoval(in, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	here := directory{fd: int(dir.Fd()), path: in.join(name), depth: in.depth + 1}
	if in.depth == 0 {
		r.top = here
	}
	// All are read first, since some file systems skip entries of a directory
	// that shrinks while it is being read.
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		r.remove(here, name)
	}
	for in.depth == 0 && len(r.moved) > 0 {
		next := r.moved[0]
		r.moved = r.moved[1:]
		r.remove(here, next)
	}
	return err
}

func (r *remover) moveToTop(in directory, name string) error {
	dir, err := openForRemoval(in, name) // to be moved, a directory must be writable
	if err != nil {
		return err
	}
	dir.Close()
	moved := "deep-" + strconv.FormatUint(rand.Uint64(), 36)
	if err := unix.Renameat(in.fd, name, r.top.fd, moved); err != nil {
		return err
	}
	r.moved = append(r.moved, moved)
	return nil
}

// fail keeps only the first error, which also causes those of the parent directories.
func (r *remover) fail(op, path string, err error) {
	if r.err == nil && err != nil && !errors.Is(err, unix.ENOENT) {
		r.err = &fs.PathError{Op: op, Path: path, Err: err}
	}
}
