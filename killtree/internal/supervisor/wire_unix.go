//go:build unix

package supervisor

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Messages are gob, which unlike JSON carries arguments that are not UTF-8.
// Both ends are the same executable, so the format is nobody's promise.

// A charter is the first message to a supervisor. It gets no answer.
type charter struct {
	Strategy scope.Strategy
	Tag      string
	// StandIn says that it runs one command in its own place.
	StandIn bool
	// Epilogue is run, once the tree is gone, if the owner dies.
	Epilogue []string
}

type operation uint8

const (
	opStart operation = iota
	opMembers
	opSignal
	opTerminate
	opFreeze
	opThaw
	opKill
	opClose
)

// A request gets one message in answer, before the next is sent.
type request struct {
	Op      operation
	Extent  scope.Extent
	Signal  syscall.Signal
	Command *command
}

type command struct {
	Path, Dir string
	Args, Env []string
	Attr      syscall.SysProcAttr
	// Attached says which of the descriptors from 0 up travel with the request.
	// The others are the null device. A stand-in passes on its own instead.
	Attached []bool
}

// A message answers a request or, with Exited set, tells of a root's end.
type message struct {
	Exited    bool
	Root      proclist.ID
	Status    syscall.WaitStatus
	Processes []proclist.Process
	Outcome   walk.Outcome
	Failure   *failure
	// Idle says that nothing is left in the scope. The client need not ask
	// again until it has started something.
	Idle bool
}

// A failure is an error on the wire. It keeps what callers test for.
type failure struct {
	Text, Op, Path string
	Errno          syscall.Errno
	Done           bool
}

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Text: err.Error(), Done: errors.Is(err, os.ErrProcessDone)}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && errors.As(pathErr, &f.Errno) {
		f.Op, f.Path = pathErr.Op, pathErr.Path
	}
	return f
}

func (f *failure) err() error {
	switch {
	case f == nil:
		return nil
	case f.Done:
		return os.ErrProcessDone
	case f.Errno != 0:
		return &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno}
	default:
		return errors.New(f.Text)
	}
}

// socketPair returns the owner's end, which Go's poller serves, and the
// supervisor's, which blocks.
func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make a socket close-on-exec at birth
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	_ = unix.SetNonblock(fds[0], true) // otherwise its reader merely holds a thread
	return os.NewFile(uintptr(fds[0]), "supervisor"), os.NewFile(uintptr(fds[1]), "owner"), nil
}

// sendWithFiles writes data to socket, and the descriptors with its first byte.
func sendWithFiles(socket *os.File, data []byte, fds []int) error {
	if len(fds) > 0 {
		raw, err := socket.SyscallConn()
		if err != nil {
			return err
		}
		var sent int
		var sendErr error
		err = raw.Write(func(fd uintptr) bool {
			sent, sendErr = unix.SendmsgN(int(fd), data, unix.UnixRights(fds...), nil, 0)
			return !errors.Is(sendErr, unix.EAGAIN)
		})
		if err = errors.Join(err, sendErr); err != nil || sent == len(data) {
			return err
		}
		data = data[sent:]
	}
	_, err := socket.Write(data)
	return err
}

// maxFiles is how many descriptors one request may carry.
const maxFiles = 64

// A fileReader reads a socket and keeps the descriptors that come along.
type fileReader struct {
	fd      int
	control []byte
	files   []*os.File
}

func newFileReader(fd int) *fileReader {
	return &fileReader{fd: fd, control: make([]byte, unix.CmsgSpace(4*maxFiles))}
}

func (r *fileReader) Read(data []byte) (int, error) {
	for {
		n, controlLen, _, _, err := unix.Recvmsg(r.fd, data, r.control, 0)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			r.keep(r.control[:controlLen])
			return n, nil
		}
	}
}

// keep may drop descriptors, as the kernel may; the start then notices.
func (r *fileReader) keep(control []byte) {
	parts, _ := unix.ParseSocketControlMessage(control)
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part)
		for _, fd := range fds {
			unix.CloseOnExec(fd) // in time, since only the reading goroutine forks
			r.files = append(r.files, os.NewFile(uintptr(fd), "passed"))
		}
	}
}

func (r *fileReader) takeFiles() []*os.File {
	files := r.files
	r.files = nil
	return files
}

// inherited reports whether fd is open and would outlive an exec.
func inherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
