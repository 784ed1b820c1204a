package cgroup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

const prefix = "killtree-"

// A Cgroup is a control group that the caller has made or taken over, and has locked.
type Cgroup struct {
	path string
	fd   int
	// maxTasks is its pids.max, or 0. The events are those that TakeAccount has told of.
	maxTasks, memoryEvents, taskEvents int
	// events is cgroup.events, kept open since it is read for each command. It is
	// negative until then.
	events int
}

// Create makes a cgroup under the caller's own. Its name holds tag.
func Create(tag string) (*Cgroup, error) {
	parent, err := ownDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(parent, prefix+tag)
	// Between the mkdir and the lock, another run's RemoveStale may remove the cgroup.
	for try := range 100 {
		if err := os.Mkdir(path, 0o755); errors.Is(err, fs.ErrExist) { // an earlier one could not be removed
			path = filepath.Join(parent, prefix+tag+"-"+strconv.Itoa(try+2))
			continue
		} else if err != nil {
			return nil, err
		}
		c, err := lock(path, 0)
		if !isRemoved(err) {
			return c, err
		}
	}
	return nil, fmt.Errorf("%s: something keeps removing it", path)
}

// lock opens the cgroup at path and locks it, as flock does with flags.
func lock(path string, flags int) (*Cgroup, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(fd, unix.LOCK_EX|flags)
	}
	if err == nil {
		// The last holder may have removed it, and another may have its name.
		var locked, named unix.Stat_t
		if err = errors.Join(unix.Fstat(fd, &locked), unix.Stat(path, &named)); err == nil && locked.Ino != named.Ino {
			err = unix.ENOENT
		}
	}
	if err != nil {
		unix.Close(fd)
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return &Cgroup{path: path, fd: fd, events: -1}, nil
}

// FD returns the descriptor to start a process in the cgroup with.
func (c *Cgroup) FD() int { return c.fd }

// Path returns the cgroup's directory.
func (c *Cgroup) Path() string { return c.path }

// A Condition says whether a process can be started in a cgroup.
type Condition uint8

// In a frozen cgroup a process would not reach its exec, and its parent waits for that.
const (
	Usable Condition = iota
	Frozen
	Removed
)

// Condition tells what other processes have done to the cgroup, in one system call.
func (c *Cgroup) Condition() Condition {
	var err error
	if c.events < 0 {
		c.events, err = unix.Openat(c.fd, "cgroup.events", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	var events [128]byte
	if err == nil {
		_, err = unix.Pread(c.events, events[:], 0)
	}
	switch {
	case isRemoved(err):
		return Removed
	case bytes.Contains(events[:], []byte("frozen 1")):
		return Frozen
	}
	return Usable
}

// Thaw undoes a freeze of this cgroup, though not that of one above it.
func (c *Cgroup) Thaw() error { return writeTo(c.path, "cgroup.freeze", "0") }

// Kill sends SIGKILL to everything in the cgroup and below it, racing forks
// included. It returns before they have died.
func (c *Cgroup) Kill() error {
	return writeTo(c.path, "cgroup.kill", "1")
}

// Empty reports whether the cgroup and those below it are known to hold no
// live process.
func (c *Cgroup) Empty() bool {
	events, err := os.ReadFile(filepath.Join(c.path, "cgroup.events"))
	return isRemoved(err) || bytes.Contains(events, []byte("populated 0"))
}

// HasNested reports whether a cgroup has been made below it and left there.
func (c *Cgroup) HasNested() bool {
	var info unix.Stat_t
	return unix.Fstat(c.fd, &info) == nil && info.Nlink > 2
}

// PIDs lists the processes in the cgroup and below it.
func (c *Cgroup) PIDs() ([]int, error) {
	var pids []int
	for _, dir := range c.hierarchy() {
		list, err := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		// A nested cgroup may be gone by now, or be threaded and list nothing.
		if err != nil && dir == c.path && !isRemoved(err) {
			return nil, err
		}
		for field := range bytes.FieldsSeq(list) {
			if pid, err := strconv.Atoi(string(field)); err == nil && pid > 0 {
				pids = append(pids, pid)
			}
		}
	}
	return pids, nil
}

// hierarchy returns the cgroup's directory and those below it, parents first.
func (c *Cgroup) hierarchy() []string {
	dirs := []string{c.path}
	for next := 0; next < len(dirs); next++ {
		entries, _ := os.ReadDir(dirs[next]) // it may have been removed meanwhile
		for _, entry := range entries {
			if entry.IsDir() {
				dirs = append(dirs, filepath.Join(dirs[next], entry.Name()))
			}
		}
	}
	return dirs
}
