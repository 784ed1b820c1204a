package kernel

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// The children files exist only with CONFIG_PROC_CHILDREN.
var childrenFilesExist = sync.OnceValue(func() bool {
	return unix.Access("/proc/thread-self/children", unix.R_OK) == nil
})

func useChildrenFiles() bool { return childrenFilesExist() && !ChildrenFile.Disabled() }

// children also records in parentOf whose list each pid was in, if it may be hidden.
func children(parents []proclist.Process, parentOf map[int]int) ([]int, error) {
	if !useChildrenFiles() {
		return descendantsByTable(parents)
	}
	lists, errs := make([][]int, len(parents)), make([]error, len(parents))
	ForEach(len(parents), func(i int) { lists[i], errs[i] = childrenOf(parents[i]) })
	for i, list := range lists {
		if len(list) > 0 && hidepid() {
			for _, pid := range list {
				parentOf[pid] = parents[i].PID
			}
		}
	}
	return slices.Concat(lists...), cmp.Or(errs...)
}

// OwnChildren returns the pids of the caller's children, zombies included.
func OwnChildren() ([]int, error) {
	if isChildless() {
		return nil, nil // in one call, where the files take three for each thread
	}
	if useChildrenFiles() {
		return childrenOf(proclist.Process{ID: proclist.ID{PID: os.Getpid()}})
	}
	// Asking whether each pid is ours to wait for is quick enough to catch a
	// process that keeps changing its pid, as reading every record is not.
	proc, err := openDir("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	var pids []int
	for {
		names, err := proc.Readdirnames(64) // few, so that the newest is fresh when asked about
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil && isChild(pid) {
				pids = append(pids, pid)
			}
		}
		if errors.Is(err, io.EOF) {
			return pids, nil
		} else if err != nil {
			return pids, err
		}
	}
}

// childrenOf asks each thread, since a child belongs to the one that forked it.
func childrenOf(parent proclist.Process) (pids []int, err error) {
	if parent.Hidden {
		return shownChildrenOf(parent.PID)
	}
	threads := []string{strconv.Itoa(parent.PID)}
	tasks := "/proc/" + threads[0] + "/task/"
	if parent.Threads != 1 {
		if threads, err = readNames(tasks); err != nil {
			return pids, unlessGone(err)
		}
	}
	var buffer [4096]byte
	for _, thread := range threads {
		list, err := readAll(tasks+thread+"/children", buffer[:0])
		if err = unlessGone(err); err != nil {
			return pids, err
		}
		for field := range bytes.FieldsSeq(list) {
			if pid, err := strconv.Atoi(string(field)); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, nil
}

func unlessGone(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}

func openDir(path string) (*os.File, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func readNames(path string) ([]string, error) {
	dir, err := openDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// readAll makes half the system calls of os.ReadFile, which counts when there
// is a file to read for each process.
func readAll(path string, data []byte) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	for {
		if len(data) == cap(data) {
			data = append(data, 0)[:len(data)]
		}
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return data, nil
		}
		data = data[:len(data)+n]
	}
}
