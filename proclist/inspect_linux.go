package proclist

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func argv(pid int) ([]string, error)    { return readWords(pid, "/cmdline") }
func environ(pid int) ([]string, error) { return readWords(pid, "/environ") }

func readWords(pid int, file string) ([]string, error) {
	return fromLiveThread(pid, func(dir string) ([]string, bool, error) {
		data, err := readFile(dir + file)
		return splitWords(data), len(data) > 0, err
	})
}

func exe(pid int) (string, error) {
	return fromLiveThread(pid, func(dir string) (string, bool, error) {
		path, err := os.Readlink(dir + "/exe")
		if errors.Is(err, unix.ENOENT) {
			err = errors.New("it has none") // a kernel thread, or nearly dead
		}
		return path, err == nil, err
	})
}

func usage(pid int) (Usage, error) {
	whole, err := readStat(procDir(pid))
	if err != nil {
		return Usage{}, err
	}
	u, err := fromLiveThread(pid, func(dir string) (Usage, bool, error) {
		s, err := readStat(dir)
		u := Usage{Memory: s.pages * uint64(os.Getpagesize())}
		// The kernel writes 0 for a running thread, and for one that we may not trace.
		if wait, _ := readFile(dir + "/wchan"); string(wait) != "0" {
			u.WaitingIn = string(wait)
		}
		return u, err == nil && s.State != Zombie, err
	})
	u.CPU, u.ChildrenCPU = whole.cpu, whole.childrenCPU
	return u, err
}

// fromLiveThread asks the process's own directory and, if that has nothing,
// its threads': once the first thread ends, only the others have its memory.
func fromLiveThread[T any](pid int, read func(dir string) (value T, found bool, err error)) (T, error) {
	value, found, err := read(procDir(pid))
	if found {
		return value, nil
	}
	if s, statErr := readStat(procDir(pid)); statErr != nil || s.State < Exiting || s.Threads <= 1 {
		return value, err
	}
	dirs, _ := threadDirs(pid) // on failure the first answer stands
	for _, dir := range dirs {
		if value, found, _ := read(dir); found {
			return value, nil
		}
	}
	return value, err
}

// workDir returns a path that leads to the working directory, even if that has been removed.
func workDir(pid int) (string, error) { return procDir(pid) + "/cwd", nil }

// workDirName returns the working directory's own path, to show.
func workDirName(pid int) (string, error) {
	return fromLiveThread(pid, func(dir string) (string, bool, error) {
		path, err := os.Readlink(dir + "/cwd")
		return path, err == nil, err
	})
}
