package waits

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/atf/model"
)

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// readText returns as much of a file as can be read.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// readNumbers returns the sorted names in a directory of descriptors or threads.
func readNumbers(path string) ([]int, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i] = int(number(name, 10))
	}
	slices.Sort(numbers)
	return numbers, err
}

func readFiles(ctx context.Context, pid int, wanted selection) fileTable {
	dir := procDir(pid)
	fds, err := readNumbers(dir + "/fd")
	if len(fds) == 0 {
		// Once the first thread has ended, only the others have the descriptors.
		if threads, _ := readNumbers(dir + "/task"); len(threads) > 1 {
			dir += "/task/" + strconv.Itoa(choose(threads[0] == pid, threads[1], threads[0]))
			fds, err = readNumbers(dir + "/fd")
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileTable{state: tableRefused}
	}
	table := fileTable{state: tableWhole}
	for i, fd := range fds {
		if i == maxDescriptors || ctx.Err() != nil {
			table.state = tablePartial
			break
		}
		d, err := readDescriptor(dir, fd, wanted)
		switch {
		case errors.Is(err, fs.ErrPermission):
			table.state = tableRefused
		case err == nil && wanted.has(d.object):
			table.files = append(table.files, d)
		}
	}
	return table
}

// readDescriptor reads no more than it takes to see that a descriptor is not wanted.
func readDescriptor(dir string, fd int, wanted selection) (descriptor, error) {
	d, path := descriptor{fd: fd}, dir+"/fd/"+strconv.Itoa(fd)
	target, err := os.Readlink(path)
	if err != nil {
		return d, err
	}
	switch class, name, _ := strings.Cut(target, ":"); {
	case strings.HasPrefix(target, "/"):
		if d.path = target; wanted.all || wanted.named {
			d.identify(path)
		}
	case class == "pipe", class == "socket":
		d.kind = choose(class == "pipe", model.FilePipe, model.FileSocket)
		d.object = object{kind: d.kind, inode: number(strings.Trim(name, "[]"), 10)}
	case class == "pidfd", name == "[pidfd]":
		d.kind = model.FileProcess
	case name == "[timerfd]":
		d.kind = model.FileTimer
	case name == "[signalfd]":
		d.kind = model.FileSignals
	case name == "[eventfd]":
		d.kind = model.FileEvent
	default:
		d.path = strings.Trim(name, "[]")
	}
	if !wanted.has(d.object) {
		return d, nil
	}
	text, err := os.ReadFile(dir + "/fdinfo/" + strconv.Itoa(fd))
	info := parseFDInfo(string(text))
	d.position, d.pid, d.locks, d.carriesFiles = info.position, info.pid, info.locks, info.carriesFiles
	if info.flags&unix.O_PATH == 0 {
		d.reads, d.writes = info.flags&unix.O_ACCMODE != unix.O_WRONLY, info.flags&unix.O_ACCMODE != unix.O_RDONLY
	}
	return d, err
}

// identify sets the kind and the object from the file at path.
func (d *descriptor) identify(path string) {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return
	}
	switch format := stat.Mode & unix.S_IFMT; {
	case format == unix.S_IFIFO:
		d.kind = model.FileFIFO
	case format == unix.S_IFCHR && isTerminal(d.path):
		d.kind = model.FileTerminal
	}
	d.object, d.size = object{d.kind, uint64(stat.Dev), stat.Ino}, stat.Size //nolint:unconvert // Dev is narrower on MIPS
}

func readLocks() []listedLock {
	var locks []listedLock
	for line := range strings.Lines(readText("/proc/locks")) {
		if l, ok := parseLock(line); ok {
			locks = append(locks, l)
		}
	}
	return locks
}
