package killtree

import (
	"io"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

type relay struct {
	inlet, from, to *os.File
	isCut           atomic.Bool
	// unblocked is closed when copy will make no more reads that can block.
	unblocked chan struct{}
}

func newRelay(pipe *os.File) (*relay, error) {
	// exec.Cmd closes the original once the command has started.
	var duplicate windows.Handle
	self := windows.CurrentProcess()
	if err := windows.DuplicateHandle(self, windows.Handle(pipe.Fd()), self, &duplicate, 0, false, windows.DUPLICATE_SAME_ACCESS); err != nil {
		return nil, os.NewSyscallError("DuplicateHandle", err)
	}
	r := &relay{to: os.NewFile(uintptr(duplicate), pipe.Name()), unblocked: make(chan struct{})}
	var err error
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
	buf := make([]byte, 32<<10)
	for !r.isCut.Load() {
		n, err := r.from.Read(buf)
		if _, writeErr := r.to.Write(buf[:n]); err != nil || writeErr != nil {
			break
		}
	}
	close(r.unblocked)
	// What the tree wrote before it died is still owed.
	var waiting uint32
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	_, _, _ = peek.Call(r.from.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0) // it fails at EOF
	_, _ = io.CopyN(r.to, r.from, int64(waiting))                                   // the reader may have left
}

// cut cancels the read, as these pipes have no deadlines. It does so until copy
// has noticed, since one that was just about to begin is not cancelled.
func (r *relay) cut() {
	r.isCut.Store(true)
	raw, err := r.from.SyscallConn()
	if err != nil {
		return
	}
	go func() {
		for {
			_ = raw.Control(func(h uintptr) { _ = windows.CancelIoEx(windows.Handle(h), nil) })
			select {
			case <-r.unblocked:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
}
