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
	relayFiles
	stopped atomic.Bool
	// unblocked is set when copy will make no more reads that can block.
	unblocked atomic.Bool
}

// isOwnPipe reports whether file is a pipe that this process made. Windows builds
// an anonymous pipe from a named one, whose server is the process that made it.
func isOwnPipe(file *os.File) bool {
	var server uint32
	return windows.GetNamedPipeServerProcessId(windows.Handle(file.Fd()), &server) == nil && int(server) == os.Getpid()
}

func duplicate(pipe *os.File) (uintptr, error) {
	var handle windows.Handle
	self := windows.CurrentProcess()
	err := windows.DuplicateHandle(self, windows.Handle(pipe.Fd()), self, &handle, 0, false, windows.DUPLICATE_SAME_ACCESS)
	return uintptr(handle), os.NewSyscallError("DuplicateHandle", err)
}

func (r *relay) copy() {
	buf := make([]byte, 32<<10)
	for !r.stopped.Load() {
		n, err := r.from.Read(buf)
		if _, writeErr := r.to.Write(buf[:n]); err != nil || writeErr != nil {
			break
		}
	}
	r.unblocked.Store(true)
	// Pass on what the tree wrote before it died.
	var waiting uint32
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	_, _, _ = peek.Call(r.from.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0) // it fails at EOF
	_, _ = io.CopyN(r.to, r.from, int64(waiting))                                   // the reader may have left
}

// stop cancels the read, as these pipes have no deadlines. It repeats that until
// copy has noticed, since a read that was just about to begin is not cancelled.
func (r *relay) stop() {
	r.stopped.Store(true)
	raw, err := r.from.SyscallConn()
	if err != nil {
		return
	}
	go func() {
		for !r.unblocked.Load() {
			_ = raw.Control(func(h uintptr) { _ = windows.CancelIoEx(windows.Handle(h), nil) })
			time.Sleep(10 * time.Millisecond)
		}
	}()
}
