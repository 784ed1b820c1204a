//go:build unix

package supervisor

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketPair returns the owner's end, which Go's poller serves, and the
// supervisor's, which blocks.
func socketPair() (ownerEnd, supervisorEnd *os.File, err error) {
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

// sendWithFiles writes data to socket, and the descriptors with its first byte. It
// raises no SIGPIPE, which the owner could not tell from one that it was sent.
func sendWithFiles(socket *os.File, data []byte, fds []int) error {
	raw, err := socket.SyscallConn()
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	for ; err == nil && len(data) > 0; rights = nil {
		var sent int
		var sendErr error
		err = raw.Write(func(fd uintptr) bool {
			for sendErr = unix.EINTR; errors.Is(sendErr, unix.EINTR); {
				sent, sendErr = unix.SendmsgN(int(fd), data, rights, nil, unix.MSG_NOSIGNAL)
			}
			return !errors.Is(sendErr, unix.EAGAIN)
		})
		err, data = errors.Join(err, sendErr), data[sent:]
	}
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

// keep stores the descriptors of a control message. It may lose some, as the
// kernel may; server.start then notices that they are missing.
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
