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

// A witnessConn is the witness's end of the pipe and the lifeline.
type witnessConn struct {
	witnessPipe, lifeline windows.Handle
	// One operation is pending at most: first the connection, then a read. The
	// kernel owns io and buf meanwhile.
	io                                 windows.Overlapped
	buf                                [4096]byte
	pending, connected, waitingForRoot bool
}

func newWitnessConn(dir string) (*witnessConn, error) {
	c := &witnessConn{waitingForRoot: true}
	pipe, event := objectNames(dir)
	err := os.WriteFile(filepath.Join(dir, ownerFile), []byte(strconv.Itoa(os.Getpid())), 0o600)
	if err == nil {
		c.lifeline, err = windows.CreateEvent(nil, 1, 0, event)
	}
	if err == nil {
		c.io.HEvent, err = windows.CreateEvent(nil, 1, 0, nil)
	}
	if err == nil {
		const mode = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
		c.witnessPipe, err = windows.CreateNamedPipe(pipe, mode, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, 0, 1<<16, 0, nil)
	}
	if err == nil {
		if err = windows.ConnectNamedPipe(c.witnessPipe, &c.io); errors.Is(err, windows.ERROR_IO_PENDING) {
			c.pending = true
			return c, nil
		}
	}
	c.close()
	return nil, fmt.Errorf("making the pipe and the lifeline: %w", err)
}

func (c *witnessConn) stopWaitingForRoot() { c.waitingForRoot = false }
func (c *witnessConn) cut()                { _ = windows.SetEvent(c.lifeline) }

func (c *witnessConn) close() {
	if c.pending {
		var n uint32
		_ = windows.CancelIoEx(c.witnessPipe, &c.io) // it may have just finished
		_ = windows.GetOverlappedResult(c.witnessPipe, &c.io, &n, true)
	}
	for _, h := range []windows.Handle{c.witnessPipe, c.lifeline, c.io.HEvent} {
		if h != 0 && h != windows.InvalidHandle {
			_ = windows.CloseHandle(h)
		}
	}
}

// read returns what has been written, waiting for it no longer than wait.
func (c *witnessConn) read(wait time.Duration) (data []byte, ended bool) {
	var n uint32
	if !c.pending {
		if err := windows.ReadFile(c.witnessPipe, c.buf[:], &n, &c.io); err != nil && !errors.Is(err, windows.ERROR_IO_PENDING) {
			return nil, true
		}
		c.pending = true
	}
	if state, _ := windows.WaitForSingleObject(c.io.HEvent, uint32(wait.Milliseconds())); state != windows.WAIT_OBJECT_0 {
		return nil, !c.connected && !c.waitingForRoot
	}
	c.pending = false
	err := windows.GetOverlappedResult(c.witnessPipe, &c.io, &n, false)
	if !c.connected {
		c.connected = true
		return c.read(wait)
	}
	return c.buf[:n], err != nil
}

// wakeStopped resumes the members that are suspended, and reports whether any is left.
func wakeStopped(dir string) (found bool) {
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

// A memberConn is a member's end of the pipe and the lifeline.
type memberConn struct {
	witnessPipe     *os.File
	lifeline, owner windows.Handle
	pidFile         *os.File
}

func newMemberConn(a memberArgs) (*memberConn, error) {
	pipe, event := objectNames(a.witness)
	text, err := os.ReadFile(filepath.Join(a.witness, ownerFile))
	if err != nil {
		return nil, errCut
	}
	owner, _ := strconv.ParseUint(string(text), 10, 32) // 0 cannot be opened
	c := &memberConn{}
	if c.owner, err = windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(owner)); err != nil {
		return nil, errCut
	}
	if c.lifeline, err = windows.OpenEvent(windows.SYNCHRONIZE, false, event); err != nil {
		return nil, errCut
	}
	h := windows.Handle(a.pipes.witnessPipe)
	if a.layer == rootLayer {
		if h, err = windows.CreateFile(pipe, windows.GENERIC_WRITE, 0, nil, windows.OPEN_EXISTING, 0, 0); err != nil {
			return nil, os.NewSyscallError("opening the witness's pipe", err)
		}
	}
	c.witnessPipe = os.NewFile(uintptr(h), "witness pipe")
	// Without the file a member can still do everything but be resumed.
	c.pidFile, _ = os.Create(filepath.Join(a.witness, strconv.Itoa(os.Getpid())))
	return c, nil
}

func (c *memberConn) waitForCut() {
	// A wait that fails counts as a cut.
	_, _ = windows.WaitForMultipleObjects([]windows.Handle{c.lifeline, c.owner}, false, windows.INFINITE)
}
