//go:build unix

package killtree

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// guardPipes puts a pipe of our own between the command and each that os.Pipe
// made for its output, as StdoutPipe does. A process that escapes then holds
// only ours, and cannot keep the caller from EOF. The caller starts the command
// and then calls restore.
func (t *Tree) guardPipes() (restore func(), err error) {
	cmd := t.cmd
	stdout, stderr := cmd.Stdout, cmd.Stderr
	relays := map[*os.File]*relay{}
	restore = func() {
		cmd.Stdout, cmd.Stderr = stdout, stderr
		for _, r := range relays {
			r.inlet.Close()
		}
	}
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		pipe, _ := (*stream).(*os.File)
		if pipe == nil || pipe.Name() != "|1" {
			continue
		}
		if relays[pipe] == nil {
			r, err := newRelay(pipe)
			if err != nil {
				restore()
				return nil, err
			}
			relays[pipe] = r
		}
		*stream = relays[pipe].inlet
	}
	t.cutPipes = func() {
		for _, r := range relays {
			_ = r.from.SetReadDeadline(time.Now()) // it may have reached EOF and closed
		}
	}
	return restore, nil
}

type relay struct{ inlet, from, to *os.File }

func newRelay(pipe *os.File) (*relay, error) {
	// exec.Cmd closes the original once the command has started.
	fd, err := unix.FcntlInt(pipe.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("dup", err)
	}
	r := &relay{to: os.NewFile(uintptr(fd), pipe.Name())}
	if r.from, r.inlet, err = os.Pipe(); err != nil {
		r.to.Close()
		return nil, err
	}
	go r.copy()
	return r, nil
}

func (r *relay) copy() {
	defer r.from.Close()
	defer r.to.Close()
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
