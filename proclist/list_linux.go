package proclist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// checkReliable refuses a /proc of another PID namespace, as after `unshare -p`
// without a new mount: its numbers would name other processes in kill(2).
func checkReliable() error {
	status, err := readFile("/proc/self/status")
	if err != nil && !errors.Is(err, ErrGone) {
		return err
	}
	// NSpid has our pid in each namespace from the mount's down to ours.
	pids := strings.Fields(statusField(status, "NSpid"))
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) || len(pids) > 1 {
		return fmt.Errorf("%w: /proc is missing or belongs to another PID namespace (mount one: mount -t proc proc /proc)", ErrUnreliable)
	}
	return checkOwnRecord()
}

func find(pid int) (Process, error) {
	return readProcess(unix.AT_FDCWD, procDir(pid))
}

func list() ([]Process, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	at := int(proc.Fd())
	all := make([]Process, 0, len(names))
	for _, name := range names {
		if name[0] < '1' || name[0] > '9' {
			continue
		}
		switch p, err := readProcess(at, name); {
		case err == nil:
			all = append(all, p)
		case errors.Is(err, ErrGone), errors.Is(err, fs.ErrPermission): // the latter under hidepid
		default:
			return nil, err
		}
	}
	return all, nil
}

// readProcess reads the process whose directory is dir, relative to at.
func readProcess(at int, dir string) (Process, error) {
	path := dir + "/stat"
	fd, err := open(at, path)
	if err != nil {
		return Process{}, err
	}
	defer unix.Close(fd)
	// The directory belongs to the effective user even when the files in it
	// pass to root. Asking between the open and the read ties the answer to
	// this process, since the read fails once it is gone.
	var info unix.Stat_t
	if err := unix.Fstatat(at, dir, &info, 0); err != nil {
		return Process{}, procError("stat", dir, err)
	}
	s, err := readOpenStat(fd, path)
	if err != nil {
		return Process{}, err
	}
	if !s.leader {
		return Process{}, ErrGone
	}
	s.UID = int(info.Uid)
	if s.Threads > 1 && s.State >= Stopped {
		s.State, err = stateOfThreads(s.PID)
	}
	return s.Process, err
}

// stateOfThreads is needed when the first thread is stopped or dead, which
// says nothing of the others.
func stateOfThreads(pid int) (State, error) {
	for range 8 {
		dirs, err := threadDirs(pid)
		if err != nil {
			return Unknown, err
		}
		state, seen := Zombie, 0
		for _, dir := range dirs {
			s, err := readStat(dir)
			if errors.Is(err, ErrGone) {
				continue
			} else if err != nil {
				return Unknown, err
			}
			state = moreActive(state, s.State)
			seen++
		}
		if state < Stopped {
			return state, nil
		}
		// A thread that ends may have started another that we did not list,
		// and one that execs takes over the first thread's id.
		leader, err := readStat(procDir(pid))
		if err != nil {
			return Unknown, err
		}
		if leader.Threads <= 1 {
			return leader.State, nil
		}
		if seen == len(dirs) && seen == leader.Threads {
			return moreActive(state, leader.State), nil
		}
	}
	return Running, nil // threads keep coming and going
}
