//go:build unix

package kernel

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/evidence"
)

// PipeLister returns a way to list any process's pipes, or why there is none.
func PipeLister() (evidence.PipeLister, error) {
	if err := Holders.Check(); err != nil {
		return nil, err
	}
	if err := checkOwnPipes(); err != nil {
		return nil, err
	}
	return pipesOf, nil
}

var checkOwnPipes = sync.OnceValue(func() (err error) {
	var pipes [2][2]int
	for i := range pipes {
		if pipes[i], err = newPipe(); err != nil {
			return err
		}
		defer unix.Close(pipes[i][0])
		defer unix.Close(pipes[i][1])
	}
	return evidence.PipeLister(pipesOf).Check(os.Getpid(), pipes)
})

func newPipe() (fds [2]int, _ error) {
	syscall.ForkLock.RLock() // macOS cannot make a pipe close-on-exec at birth
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(fds[:]); err != nil {
		return fds, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds, nil
}

// InheritablePipe returns a pipe whose reader does not block. Its writer has the first free
// number from lowest up, and passes to every child of this process until the caller closes it.
func InheritablePipe(lowest int) (reader io.ReadCloser, writer int, _ error) {
	fds, err := newPipe()
	if err != nil {
		return nil, -1, err
	}
	defer unix.Close(fds[1])
	if err = unix.SetNonblock(fds[0], true); err == nil {
		writer, err = unix.FcntlInt(uintptr(fds[1]), unix.F_DUPFD, lowest)
	}
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EMFILE) {
		err = fmt.Errorf("the limit on open files leaves no descriptor from %d up", lowest)
	}
	if err != nil {
		unix.Close(fds[0])
		return nil, -1, err
	}
	return rawReader(fds[0]), writer, nil
}

// A rawReader gives EAGAIN where an [os.File] would wait for data.
type rawReader int

func (r rawReader) Read(data []byte) (int, error) {
	n, err := unix.Read(int(r), data)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return max(n, 0), err
}

func (r rawReader) Close() error { return unix.Close(int(r)) }
