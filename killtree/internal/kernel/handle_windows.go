package kernel

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// killedStatus is the exit code of a process that we kill: what a shell reports
	// for SIGKILL.
	killedStatus = 137
	// systemPID is the kernel's own process.
	systemPID = 4
)

// AwaitExit waits for a process to which the caller holds a handle, which keeps
// its pid from being reused.
func AwaitExit(pid int) (syscall.WaitStatus, error) {
	var status syscall.WaitStatus
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return status, os.NewSyscallError("OpenProcess", err)
	}
	defer closeHandle(process)
	if _, err := windows.WaitForSingleObject(process, windows.INFINITE); err != nil {
		return status, os.NewSyscallError("WaitForSingleObject", err)
	}
	err = windows.GetExitCodeProcess(process, &status.ExitCode)
	return status, os.NewSyscallError("GetExitCodeProcess", err)
}

func pause(d time.Duration) { time.Sleep(d) }

func closeHandle(h windows.Handle) { _ = windows.CloseHandle(h) } // it fails only for a bad handle

type windowsKernel struct {
	commonKernel
	// table is read once at most, for thread counts and states, which only it has.
	table func() (*proclist.Table, error)
}

// New returns the running kernel, for one walk.
func New() walk.Kernel { return windowsKernel{table: sync.OnceValues(proclist.Snapshot)} }

// NewForListing is [New] for [walk.List].
func NewForListing() walk.Kernel { return New() }

// Children relies on the table to compare creation times: a parent's pid stays
// in its children long after it has died and another has been given it.
func (windowsKernel) Children(parents []proclist.Process) ([]int, error) {
	return descendantsByTable(parents)
}

// Open takes the handle first and reads second, so that both are of one process.
func (k windowsKernel) Open(pid int) (walk.Handle, proclist.Process, error) {
	if pid <= systemPID || pid == os.Getpid() {
		return nil, proclist.Process{}, fmt.Errorf("refusing to end pid %d", pid)
	}
	const (
		toKill    = windows.SYNCHRONIZE | windows.PROCESS_TERMINATE
		toSuspend = windows.PROCESS_QUERY_INFORMATION
	)
	process, err := windows.OpenProcess(toKill|toSuspend, false, uint32(pid))
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		process, err = windows.OpenProcess(toKill, false, uint32(pid))
	}
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return nil, proclist.Process{}, proclist.ErrGone
	}
	// One that we may not open is still a member, to be named as a survivor.
	h := &handle{process: process, openErr: os.NewSyscallError("OpenProcess", err)}
	p, err := proclist.Find(pid)
	if err != nil {
		h.Close()
		return nil, p, err
	}
	h.id = p.ID
	return h, k.withActivity(p), nil
}

// withActivity adds whether a live process is running or asleep. It never says
// stopped: a walk would then not undo its own suspension, and Windows counts
// suspensions.
func (k windowsKernel) withActivity(p proclist.Process) proclist.Process {
	if p.State >= proclist.Exiting {
		return p
	}
	if table, err := k.table(); err == nil {
		if listed, _ := table.Find(p.PID); listed.ID == p.ID {
			p.Threads, p.State = listed.Threads, listed.State
		}
	}
	p.State = min(p.State, proclist.Sleeping)
	return p
}

type handle struct {
	id      proclist.ID
	process windows.Handle
	// openErr says why there is no process handle.
	openErr   error
	suspended suspension
}

func (h *handle) Refresh() (proclist.Process, error) {
	id := h.id
	if h.openErr == nil {
		id.Start = 0 // the handle keeps the pid, and Wine revises a newborn's start
	}
	p, err := Lookup(id)
	if p.ID = h.id; err == nil && p.State < proclist.Stopped && h.suspended.allStopped(h.process) {
		p.State = proclist.Stopped
	}
	return p, err
}

func (h *handle) Stop() error {
	if h.openErr != nil {
		return h.openErr
	}
	return h.suspended.suspendNewThreads(h.process)
}

func (h *handle) Resume() error {
	h.suspended.end(true)
	return nil
}

func (h *handle) Kill() error {
	if h.Await(time.Time{}) {
		return proclist.ErrGone
	}
	if h.openErr != nil {
		return h.openErr
	}
	err := windows.TerminateProcess(h.process, killedStatus)
	// Access is also denied to a process that is on its way out already.
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		if p, lookErr := h.Refresh(); lookErr != nil || p.State >= proclist.Exiting {
			return nil
		}
	}
	return os.NewSyscallError("TerminateProcess", err)
}

func (h *handle) Await(deadline time.Time) bool {
	if h.openErr != nil {
		return Poll(deadline, func() bool { return Exited(h.id) })
	}
	event, _ := windows.WaitForSingleObject(h.process, uint32(max(time.Until(deadline).Milliseconds(), 0)))
	return event == windows.WAIT_OBJECT_0
}

func (h *handle) Close() {
	h.suspended.end(false)
	if h.openErr == nil {
		closeHandle(h.process)
		h.openErr = os.ErrClosed
	}
}
