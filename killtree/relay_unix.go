//go:build unix

package killtree

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

type relay struct{ relayFiles }

// isOwnPipe reports whether file is an anonymous pipe that this process made.
func isOwnPipe(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode().Type() != os.ModeNamedPipe {
		return false
	}
	if named, err := os.Stat(file.Name()); err == nil && os.SameFile(info, named) {
		return false // it was opened by path, as a FIFO or /dev/stdout is
	}
	// A descriptor that this process inherited has survived an exec.
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC != 0
}

func duplicate(pipe *os.File) (uintptr, error) {
	fd, err := unix.FcntlInt(pipe.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	return uintptr(fd), os.NewSyscallError("dup", err)
}

func (r *relay) copy() {
	// Hiding the files' own methods keeps io.Copy to plain reads, which heed deadlines.
	if _, err := io.Copy(struct{ io.Writer }{r.to}, struct{ io.Reader }{r.from}); !os.IsTimeout(err) {
		return
	}
	// Pass on what the tree wrote before it died: at most one full pipe.
	raw, err := r.from.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		rest := make([]byte, 1<<20)
		if n, _ := unix.Read(int(fd), rest); n > 0 {
			_, _ = r.to.Write(rest[:n]) // the reader may have left
		}
	})
}

func (r *relay) stop() { _ = r.from.SetReadDeadline(time.Now()) } // it may have reached EOF and closed
