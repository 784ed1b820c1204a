//go:build unix

package guard

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// inheritedFiles returns the descriptors above 2 that we were started with, laid
// out for exec.Cmd.ExtraFiles so that each keeps its number: make's job server
// and the shell's <(...) pass numbers around. They are told from our own by
// lacking close-on-exec.
func inheritedFiles() []*os.File {
	var files []*os.File
	var limit unix.Rlimit
	limitErr := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	for _, fd := range openDescriptors() {
		// One above a limit that was lowered since cannot be placed, but is inherited as it is.
		if fd < 3 || limitErr == nil && uint64(fd) >= uint64(limit.Cur) { //nolint:unconvert // FreeBSD's is signed
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			continue
		}
		// No process of ours but the command is to hold it.
		unix.CloseOnExec(fd)
		if missing := fd - 2 - len(files); missing > 0 {
			files = append(files, make([]*os.File, missing)...)
		}
		files[fd-3] = os.NewFile(uintptr(fd), "descriptor "+strconv.Itoa(fd))
	}
	return files
}

// openDescriptors returns at least every open descriptor, or where the system
// cannot list them, every one that select can watch.
func openDescriptors() []int {
	var all []int
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, fd)
		}
	}
	if len(all) == 0 {
		for fd := range 1024 {
			all = append(all, fd)
		}
	}
	return all
}
