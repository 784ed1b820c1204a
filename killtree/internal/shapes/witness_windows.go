package shapes

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/windows"
)

// A witness's directory holds its own pid, in ownerFile, and a file named by
// the pid of each member, which cannot be removed while that member lives. The
// pipe and the lifeline, an event, are named after the directory.
const ownerFile = "owner"

func objectNames(dir string) (pipe, event *uint16) {
	sum := fnv.New64a()
	sum.Write([]byte(dir))
	name := fmt.Sprintf("atfrun-witness-%x", sum.Sum64())
	// Neither can hold a NUL.
	pipe, _ = windows.UTF16PtrFromString(`\\.\pipe\` + name)
	event, _ = windows.UTF16PtrFromString(name)
	return pipe, event
}

// A post is the witness's end of the pipe and the lifeline.
type post struct {
	presence, lifeline windows.Handle
	// One operation is pending at most: first the connection, then a read. The
	// kernel owns io and buf meanwhile.
	io                           windows.Overlapped
	buf                          [4096]byte
	pending, connected, expected bool
}

func newPost(dir string) (*post, error) {
	p := &post{expected: true}
	pipe, event := objectNames(dir)
	err := os.WriteFile(filepath.Join(dir, ownerFile), []byte(strconv.Itoa(os.Getpid())), 0o600)
	if err == nil {
		p.lifeline, err = windows.CreateEvent(nil, 1, 0, event)
	}
	if err == nil {
		p.io.HEvent, err = windows.CreateEvent(nil, 1, 0, nil)
	}
	if err == nil {
		const mode = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
		p.presence, err = windows.CreateNamedPipe(pipe, mode, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, 0, 1<<16, 0, nil)
	}
	if err == nil {
		if err = windows.ConnectNamedPipe(p.presence, &p.io); errors.Is(err, windows.ERROR_IO_PENDING) {
			p.pending = true
			return p, nil
		}
	}
	p.close()
	return nil, fmt.Errorf("making the pipe and the lifeline: %w", err)
}

func (p *post) stopExpecting() { p.expected = false }
func (p *post) cut()           { _ = windows.SetEvent(p.lifeline) }

func (p *post) close() {
	if p.pending {
		var n uint32
		_ = windows.CancelIoEx(p.presence, &p.io) // it may have just finished
		_ = windows.GetOverlappedResult(p.presence, &p.io, &n, true)
	}
	for _, h := range []windows.Handle{p.presence, p.lifeline, p.io.HEvent} {
		if h != 0 && h != windows.InvalidHandle {
			_ = windows.CloseHandle(h)
		}
	}
}

// read returns what has been written, waiting for it no longer than wait.
func (p *post) read(wait time.Duration) (data []byte, ended bool) {
	var n uint32
	if !p.pending {
		if err := windows.ReadFile(p.presence, p.buf[:], &n, &p.io); err != nil && !errors.Is(err, windows.ERROR_IO_PENDING) {
			return nil, true
		}
		p.pending = true
	}
	if state, _ := windows.WaitForSingleObject(p.io.HEvent, uint32(wait.Milliseconds())); state != windows.WAIT_OBJECT_0 {
		return nil, !p.connected && !p.expected
	}
	p.pending = false
	err := windows.GetOverlappedResult(p.presence, &p.io, &n, false)
	if !p.connected {
		p.connected = true
		return p.read(wait)
	}
	return p.buf[:n], err != nil
}

// nudge resumes the members that are suspended, and reports whether any is left.
func nudge(dir string) (found bool) {
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be woken
	for _, e := range entries {
		pid, err := strconv.ParseUint(e.Name(), 10, 32)
		if err != nil {
			continue
		}
		h, err := windows.OpenProcess(windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
		if err != nil {
			continue
		}
		// If the file is in use after the handle was opened, the handle is a member's.
		if errors.Is(os.Remove(filepath.Join(dir, e.Name())), windows.ERROR_SHARING_VIOLATION) {
			found = true
			_, _, _ = resume.Call(uintptr(h))
		}
		_ = windows.CloseHandle(h)
	}
	return found
}

// A tie is a member's end of the pipe and the lifeline.
type tie struct {
	presence        *os.File
	lifeline, owner windows.Handle
	badge           *os.File
}

func newTie(o orders) (*tie, error) {
	pipe, event := objectNames(o.witness)
	text, err := os.ReadFile(filepath.Join(o.witness, ownerFile))
	if err != nil {
		return nil, errCut
	}
	owner, _ := strconv.ParseUint(string(text), 10, 32) // 0 cannot be opened
	t := &tie{}
	if t.owner, err = windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(owner)); err != nil {
		return nil, errCut
	}
	if t.lifeline, err = windows.OpenEvent(windows.SYNCHRONIZE, false, event); err != nil {
		return nil, errCut
	}
	h := windows.Handle(o.pipes.presence)
	if o.layer == rootLayer {
		if h, err = windows.CreateFile(pipe, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, 0, 0); err != nil {
			return nil, os.NewSyscallError("opening the witness's pipe", err)
		}
	}
	t.presence = os.NewFile(uintptr(h), "presence")
	// Without the file a member can still do everything but be resumed.
	t.badge, _ = os.Create(filepath.Join(o.witness, strconv.Itoa(os.Getpid())))
	return t, nil
}

func (t *tie) waitForCut() {
	// A wait that fails is as good as a cut.
	_, _ = windows.WaitForMultipleObjects([]windows.Handle{t.lifeline, t.owner}, false, windows.INFINITE)
}
