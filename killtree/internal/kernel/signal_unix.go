//go:build unix

package kernel

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// Signal sends the signals to the process, unless its pid is another's by now.
func Signal(id proclist.ID, signals ...syscall.Signal) error {
	return signalProcess(proclist.Process{ID: id}, signals...)
}

func signalProcess(target proclist.Process, signals ...syscall.Signal) error {
	h, p, err := open(target.PID, target.Parent, true)
	if err != nil {
		return err
	}
	defer h.Close()
	if !walk.Same(p.ID, target.ID) {
		return proclist.ErrGone
	}
	for _, signal := range signals {
		if err := h.signal(signal); err != nil {
			return err
		}
	}
	return nil
}

// Terminate asks the process to end. A stopped one would hold SIGTERM until it
// was continued, so SIGCONT follows.
func Terminate(p proclist.Process) error { return signalProcess(p, unix.SIGTERM, unix.SIGCONT) }

// MaySignal reports whether the process exists and the caller may signal it.
func MaySignal(pid int) bool { return checkTarget(pid) == nil && unix.Kill(pid, 0) == nil }

// KillByPID kills a process whose pid the caller knows not to have been reused,
// such as an unreaped child.
func KillByPID(pid int) error {
	if err := checkTarget(pid); err != nil {
		return err
	}
	return sendSignal(pid, unix.SIGKILL)
}

func sendSignal(pid int, signal syscall.Signal) error {
	if signal == unix.SIGKILL {
		return signalError(kill(pid))
	}
	return signalError(unix.Kill(pid, signal))
}

// KillGroup kills the process group that an unreaped child of the caller founded.
// Success proves nothing: the call succeeds if even one member could be signalled.
func KillGroup(leader int) error {
	if err := checkTarget(leader); err != nil {
		return err
	}
	if own, err := unix.Getpgid(0); err != nil || own == leader {
		return fmt.Errorf("refusing to signal process group %d, which may be our own", leader)
	}
	return signalError(unix.Kill(-leader, unix.SIGKILL))
}

// checkTarget must be called before every signal. To kill(2), 0 and -1 mean many
// processes at once, and they are just what a misread record would hold.
func checkTarget(pid int) error {
	if pid <= 1 || pid == os.Getpid() {
		return fmt.Errorf("refusing to signal pid %d", pid)
	}
	return nil
}

func signalError(err error) error {
	if errors.Is(err, unix.ESRCH) {
		return proclist.ErrGone
	}
	return err
}

type unixKernel struct {
	commonKernel
	// tracers calls ownTracers, once and only if the walk stops anything.
	tracers func() []int
	// parentOf holds the parents that Children has seen, where processes may be hidden.
	parentOf map[int]int
	// usePidfds says that handles get a pidfd where the kernel has them.
	usePidfds bool
}

// New returns the running kernel, for one walk.
func New() walk.Kernel {
	return unixKernel{tracers: sync.OnceValue(ownTracers), parentOf: map[int]int{}, usePidfds: true}
}

// NewForListing is [New] for [walk.List]. A pidfd costs as much as a look at its process,
// and a walk that signals nothing needs one only for a process that /proc hides.
func NewForListing() walk.Kernel {
	return unixKernel{tracers: sync.OnceValue(ownTracers), parentOf: map[int]int{}, usePidfds: HidesProcesses()}
}

func (k unixKernel) Children(parents []proclist.Process) ([]int, error) {
	return children(parents, k.parentOf)
}

func (k unixKernel) Open(pid int) (walk.Handle, proclist.Process, error) {
	h, p, err := open(pid, k.parentOf[pid], k.usePidfds)
	if err != nil {
		return nil, p, err
	}
	h.tracers = k.tracers
	return h, p, nil
}

type handle struct {
	// last is the process as it was last seen.
	last proclist.Process
	// stopped says that a stop has been asked for. That of a hidden process cannot be seen.
	stopped bool
	// noStartTime says that the process was found exiting, with no start time to
	// identify it.
	noStartTime bool
	// pidfd is nil where the kernel cannot tie a descriptor to a process.
	pidfd *pidfd
	// tracers is set for the handles of a walk.
	tracers func() []int
}

// open gets the pidfd first and looks the process up second. The other way round,
// the pidfd could refer to a later owner of the pid than the one described. A
// hidden process is opened only if it is a child of parent or of the caller.
func open(pid, parent int, usePidfd bool) (*handle, proclist.Process, error) {
	if err := checkTarget(pid); err != nil {
		return nil, proclist.Process{}, err
	}
	h := &handle{}
	if usePidfd {
		h.pidfd = openPidfd(pid)
	}
	p, err := proclist.Find(pid)
	if err != nil && h.pidfd != nil {
		if hidden, ok := findHiddenChild(pid, parent); ok {
			if p, err = hidden, nil; h.pidfd.await(time.Time{}) {
				p.State = proclist.Zombie
			}
		}
	}
	if err != nil {
		h.Close()
		return nil, p, err
	}
	h.last, h.noStartTime = p, p.Start == 0 && p.State >= proclist.Exiting
	return h, p, nil
}

func (h *handle) Refresh() (proclist.Process, error) {
	p, err := Lookup(h.last.ID)
	if err != nil && h.pidfd != nil && HidesProcesses() && !h.pidfd.await(time.Time{}) {
		p, err = h.last, nil
		if p.State, p.Hidden = proclist.Unknown, true; h.stopped {
			p.State = proclist.Stopped
		}
	}
	if err == nil && h.noStartTime && p.State < proclist.Exiting {
		return proclist.Process{}, proclist.ErrGone // an exit is never undone
	}
	// Start times are coarse; the pidfd settles whether this is the same process.
	if err == nil && h.pidfd != nil && errors.Is(h.pidfd.signal(0), unix.ESRCH) {
		return proclist.Process{}, proclist.ErrGone
	}
	if err == nil {
		h.last = p
	}
	return p, err
}

// Stop spares a tracer of the caller or its owner. Each system call of theirs waits
// for that process, so nothing would be left to continue or kill it.
func (h *handle) Stop() error {
	if slices.Contains(h.tracers(), h.last.PID) {
		return errors.New("it traces the process that would stop it")
	}
	err := h.signal(unix.SIGSTOP)
	h.stopped = err == nil
	return err
}

func (h *handle) Resume() error { return h.signal(unix.SIGCONT) }
func (h *handle) Kill() error   { return h.signal(unix.SIGKILL) }

func (h *handle) signal(signal syscall.Signal) error {
	if h.pidfd != nil {
		return signalError(h.pidfd.signal(signal))
	}
	// Without a pidfd, the signal reaches the wrong process only if the pid is freed
	// and reused between these two calls.
	if _, err := h.Refresh(); err != nil {
		return err
	}
	return sendSignal(h.last.PID, signal)
}

func (h *handle) Await(deadline time.Time) bool {
	if h.pidfd != nil {
		return h.pidfd.await(deadline)
	}
	return Poll(deadline, func() bool { return Exited(h.last.ID) })
}

func (h *handle) Close() {
	if h.pidfd != nil {
		h.pidfd.close()
		h.pidfd = nil
	}
}
