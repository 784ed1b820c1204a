//go:build unix

package killtree

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

type relay struct{ relayEnds }

func duplicate(pipe *os.File) (uintptr, error) {
	fd, err := unix.FcntlInt(pipe.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	return uintptr(fd), os.NewSyscallError("dup", err)
}

func (r *relay) copy() {
	// Hiding the files' own methods keeps io.Copy to plain reads, which heed deadlines.
	if _, err := io.Copy(struct{ io.Writer }{r.to}, struct{ io.Reader }{r.from}); !os.IsTimeout(err) {
		return
	}
	// What the tree wrote before it died is still owed: at most one full pipe.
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

func (r *relay) cut() { _ = r.from.SetReadDeadline(time.Now()) } // it may have reached EOF and closed
