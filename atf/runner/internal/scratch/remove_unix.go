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
	// depthAtMost bounds the directories that are open at once. A deeper one is
	// moved to the top, and removed from there.
	depthAtMost = 16
	// stackedMountsAtMost bounds the unmounts at one path.
	stackedMountsAtMost = 64
)

// removeIfEmpty and clearHusk are short cuts for a case that left nothing, as
// most do. Neither follows a link.
func removeIfEmpty(dir string) bool { return unix.Rmdir(dir) == nil }

// clearHusk removes the result file, and reports whether the case's directory is
// then as it was made.
func clearHusk(c *Case) bool {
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
	top place
	// lifted are the names of deep directories that were moved into top.
	lifted    []string
	unmounted []string
	err       error
}

// A place is an open directory. Its path is for messages.
type place struct {
	fd    int
	path  string
	depth int
}

func (p place) join(name string) string { return filepath.Join(p.path, name) }

func removeTree(path string) (unmounted []string, err error) {
	var r remover
	r.remove(place{fd: unix.AT_FDCWD}, path)
	return r.unmounted, r.err
}

func (r *remover) remove(in place, name string) {
	err := unlink(in, name)
	// The kernel refuses to remove a mount point before it looks inside, and
	// that is the one sign of a bind mount from the same file system.
	for range stackedMountsAtMost {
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
		err = unprotected(in, name, func() error { return unlink(in, name) })
	}
	if errors.Is(err, unix.ENOTEMPTY) || errors.Is(err, unix.EEXIST) {
		err = unprotected(in, name, func() error { return r.removeFull(in, name) })
	}
	r.fail("remove", in.join(name), err)
}

// removeFull removes a directory that is not empty.
func (r *remover) removeFull(in place, name string) error {
	if in.depth >= depthAtMost {
		return r.lift(in, name)
	}
	if err := r.empty(in, name); err != nil {
		return err
	}
	return unix.Unlinkat(in.fd, name, unix.AT_REMOVEDIR)
}

// unlink removes a file, a link or an empty directory.
func unlink(in place, name string) error {
	err := unix.Unlinkat(in.fd, name, 0)
	if errors.Is(err, unix.EISDIR) || errors.Is(err, unix.EPERM) { // Linux says one, the BSDs the other
		if dirErr := unix.Unlinkat(in.fd, name, unix.AT_REMOVEDIR); !errors.Is(dirErr, unix.ENOTDIR) {
			return dirErr
		}
	}
	return err
}

// enter opens a directory and makes it one that its owner may empty.
func enter(in place, name string) (*os.File, error) {
	fd, err := unix.Openat(in.fd, name, dirFlags, 0)
	// This chmod could be led through a link, so root, who has no need of it and
	// may be clearing up after another user, never makes it.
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
		_ = unix.Fchmod(fd, 0o700) // if it mattered, the removal says so
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (r *remover) empty(in place, name string) error {
	dir, err := enter(in, name)
	if err != nil {
		return err
	}
	defer dir.Close()
	here := place{fd: int(dir.Fd()), path: in.join(name), depth: in.depth + 1}
	if in.depth == 0 {
		r.top = here
	}
	// All are read first, since some file systems skip entries of a directory
	// that shrinks while it is being read.
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		r.remove(here, name)
	}
	for in.depth == 0 && len(r.lifted) > 0 {
		next := r.lifted[0]
		r.lifted = r.lifted[1:]
		r.remove(here, next)
	}
	return err
}

func (r *remover) lift(in place, name string) error {
	dir, err := enter(in, name) // to be moved, a directory must be writable
	if err != nil {
		return err
	}
	dir.Close()
	lifted := "deep-" + strconv.FormatUint(rand.Uint64(), 36)
	if err := unix.Renameat(in.fd, name, r.top.fd, lifted); err != nil {
		return err
	}
	r.lifted = append(r.lifted, lifted)
	return nil
}

// fail keeps the first failure, which is the cause of those above it.
func (r *remover) fail(op, path string, err error) {
	if r.err == nil && err != nil && !errors.Is(err, unix.ENOENT) {
		r.err = &fs.PathError{Op: op, Path: path, Err: err}
	}
}
