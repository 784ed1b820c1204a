//go:build unix

package scope

import (
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
)

// usualDescriptor is clear of the numbers that programs pick: a shell's own from 10 up,
// from 63 down and 255, and the 100 and 200 that scripts use for locks. It leaves room
// for nested runs below macOS's default limit of 256.
const usualDescriptor = 160

// wantsDescriptor reports whether the marker should use an inherited descriptor. A test
// can see that, so it is only for a machine that has nothing better.
func wantsDescriptor(s Strategy) bool {
	works := func(one Strategy) bool {
		return one.implementation().open != nil && one.checkImplementation(nil) == nil
	}
	return !s.Has(Cgroup) && !works(Reaper) && !works(Track)
}

// inheritPipe adds a pipe to pipes, and has cmd inherit its writing end. Call release once
// cmd has started or failed to, even after an error. Until then any other child of this
// process would inherit the end too, so only a supervisor may do this.
//
// The end does not go in ExtraFiles, which would close every lower descriptor that the
// command is meant to inherit.
func inheritPipe(cmd *exec.Cmd, pipes *evidence.Pipes) (release func(), _ error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return func() {}, os.NewSyscallError("getrlimit", err)
	}
	reader, writer, err := kernel.InheritablePipe(lowestDescriptor(descriptorsOf(cmd), uint64(limit.Cur))) //nolint:unconvert // FreeBSD's is signed
	if err != nil {
		return func() {}, err
	}
	return func() { unix.Close(writer) }, pipes.Add(reader, os.Getpid(), writer)
}

// descriptorsOf returns this process's number for each descriptor of a supervisor's
// command, or -1 for one that the command is to have closed.
func descriptorsOf(cmd *exec.Cmd) (fds []int) {
	stdin, _ := cmd.Stdin.(*os.File)
	stdout, _ := cmd.Stdout.(*os.File)
	stderr, _ := cmd.Stderr.(*os.File)
	for _, file := range append([]*os.File{stdin, stdout, stderr}, cmd.ExtraFiles...) {
		fds = append(fds, int(file.Fd()))
	}
	return fds
}

// lowestDescriptor returns the lowest number that the pipe may have, for a command with
// these descriptors under this limit on open files.
func lowestDescriptor(fds []int, limit uint64) int {
	// Between fork and exec, Go overwrites the numbers just above all of the command's: one
	// for a pipe of its own, one that it may skip, and one for each file that must move up.
	lowest := max(len(fds), slices.Max(fds)) + 3
	for to, from := range fds {
		if from >= 0 && from < to {
			lowest++
		}
	}
	const aboveRedirections = 10
	return max(lowest, aboveRedirections, usualDescriptor*int(min(limit, 256))/256)
}
