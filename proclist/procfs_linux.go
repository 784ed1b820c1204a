package proclist

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Files are read with bare system calls: an os.File costs several more, to
// learn that it cannot be polled.

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func procError(op, path string, err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return ErrGone
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func open(at int, path string) (int, error) {
	fd, err := unix.Openat(at, path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, procError("open", path, err)
	}
	return fd, nil
}

// readFile takes the whole file in one read, so that an exec cannot leave it
// half old and half new.
func readFile(path string) ([]byte, error) {
	fd, err := open(unix.AT_FDCWD, path)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for size := 8 << 10; ; size *= 8 {
		buf := make([]byte, size)
		n, err := unix.Pread(fd, buf, 0)
		if err != nil {
			return nil, procError("read", path, err)
		}
		if n < size {
			return buf[:n], nil
		}
	}
}

func readStat(dir string) (stat, error) {
	path := dir + "/stat"
	fd, err := open(unix.AT_FDCWD, path)
	if err != nil {
		return stat{}, err
	}
	defer unix.Close(fd)
	return readOpenStat(fd, path)
}

func readOpenStat(fd int, path string) (stat, error) {
	var buf [1024]byte // enough for the fields we use, at their widest
	n, err := unix.Read(fd, buf[:])
	if err != nil {
		return stat{}, procError("read", path, err)
	}
	if n == 0 {
		return stat{}, ErrGone
	}
	return decodeStat(buf[:n])
}

func threadDirs(pid int) ([]string, error) {
	path := procDir(pid) + "/task/"
	fd, err := open(unix.AT_FDCWD, path)
	if err != nil {
		return nil, err
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return nil, procError("read", path, err)
	}
	for i, name := range names {
		names[i] = path + name
	}
	return names, nil
}

// statusField returns the value of a field of /proc/PID/status, or "". A process cannot forge
// a field with its name, since the kernel escapes newlines there.
func statusField(status []byte, field string) string {
	_, value, _ := bytes.Cut(status, []byte("\n"+field+":\t"))
	value, _, _ = bytes.Cut(value, []byte{'\n'})
	return string(value)
}
