package kernel

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/proclist"
)

// The commands of procctl(2).
const (
	reapAcquire = 2
	reapStatus  = 4
	reapGetPIDs = 5
	reapKill    = 6
	deathSignal = 11
)

// procctl applies a command to the caller.
func procctl(command uintptr, data unsafe.Pointer) error {
	if unsafe.Sizeof(command) < 8 {
		return unix.ENOSYS // the pid would take two arguments
	}
	if _, _, errno := unix.Syscall6(unix.SYS_PROCCTL, waitByPID, uintptr(os.Getpid()), command, uintptr(data), 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// reaperStatus is struct procctl_reaper_status.
type reaperStatus struct {
	flags, children, descendants uint32
	_                            [17]uint32
}

var errNotReaper = errors.New("this process is not a reaper")

// ownStatus must succeed before any other reaper command is sent. For a process
// that is not a reaper the kernel applies such commands to its reaper, which is
// usually init: a kill would then reach everything that the user may signal. A
// process stops being a reaper only if it asks to, and this package never does.
func ownStatus() (reaperStatus, error) {
	const owned = 1
	var status reaperStatus
	if err := procctl(reapStatus, unsafe.Pointer(&status)); err != nil {
		return reaperStatus{}, os.NewSyscallError("procctl", err)
	}
	if status.flags&owned == 0 {
		return reaperStatus{}, errNotReaper
	}
	return status, nil
}

// BecomeSubreaper makes the caller the parent of its orphaned descendants.
// Children that it has already stay with their old reaper.
func BecomeSubreaper() error {
	if err := procctl(reapAcquire, nil); !errors.Is(err, unix.EBUSY) { // it is one already
		return os.NewSyscallError("procctl", err)
	}
	return nil
}

// CheckSubreaper returns why [BecomeSubreaper] would fail, and changes nothing.
func CheckSubreaper() error {
	if _, err := ownStatus(); err != nil && !errors.Is(err, errNotReaper) {
		return fmt.Errorf("this kernel has no reapers: %w", err)
	}
	return nil
}

// A descendant is a struct procctl_reaper_pidinfo.
type descendant struct {
	pid int32
	// subtree is the pid of the reaper's child that it descends from. The kernel
	// reserves that number for as long as any such descendant exists.
	subtree int32
	flags   uint32
	_       [15]uint32
}

// The flags of a descendant.
const (
	descendantValid = 1
	descendantChild = 2
)

// listDescendants returns the pids of the descendants that keep accepts. The list
// lacks what a reaper among them has started, and the oldest few if more are born
// during the call. So only [Reap] can show that none is left.
func listDescendants(keep func(descendant) bool) ([]int, error) {
	status, err := ownStatus()
	if err != nil {
		return nil, err
	}
	// The kernel gives no count, and cuts the list short without saying so.
	for room := status.descendants + 16; ; room *= 2 {
		list := make([]descendant, room)
		request := struct {
			room uint32
			_    [15]uint32
			list *descendant
		}{room: room, list: &list[0]}
		if err := procctl(reapGetPIDs, unsafe.Pointer(&request)); err != nil {
			return nil, os.NewSyscallError("procctl", err)
		}
		end := slices.IndexFunc(list, func(d descendant) bool { return d.flags&descendantValid == 0 })
		if end < 0 {
			continue
		}
		var pids []int
		for _, d := range list[:end] {
			if keep(d) {
				pids = append(pids, int(d.pid))
			}
		}
		return pids, nil
	}
}

// OwnChildren returns the pids of a reaper's children, zombies included.
func OwnChildren() ([]int, error) {
	return listDescendants(func(d descendant) bool { return d.flags&descendantChild != 0 })
}

// Subtree returns the pids of a reaper's descendants that come from one child,
// which may be gone.
func Subtree(child int) ([]int, error) {
	return listDescendants(func(d descendant) bool { return int(d.subtree) == child })
}

// ChildrenOfZombies returns the processes below the caller whose parent is a zombie,
// which a walk does not look below. A reaper that has exited keeps its orphans
// until it is itself reaped, and until then no procctl reaches them.
func ChildrenOfZombies() ([]proclist.Process, error) {
	table, err := proclist.Snapshot()
	if err != nil {
		return nil, err
	}
	self, _ := table.Find(os.Getpid())
	return slices.DeleteFunc(table.Descendants(self), func(p proclist.Process) bool {
		parent, _ := table.Find(p.Parent)
		return parent.State != proclist.Zombie
	}), nil
}

// CanKillDescendants says whether this system has [KillDescendants].
const CanKillDescendants = true

// KillDescendants kills a reaper's descendants in one call, which a fork cannot
// outrun: all of them, or the [Subtree] of child if that is not 0. Success
// proves nothing, since the kernel passes over what may not be signalled.
func KillDescendants(child int) error { return signalDescendants(child, unix.SIGKILL) }

// StopDescendants is [KillDescendants] with SIGSTOP.
func StopDescendants(child int) error { return signalDescendants(child, unix.SIGSTOP) }

func signalDescendants(child int, signal unix.Signal) error {
	if _, err := ownStatus(); err != nil {
		return err
	}
	const oneSubtree = 2
	request := struct {
		signal, flags, subtree int32
		_                      [17]uint32
	}{signal: int32(signal), subtree: int32(child)}
	if child != 0 {
		request.flags = oneSubtree
	}
	return signalError(procctl(reapKill, unsafe.Pointer(&request)))
}

// AwaitAnyExit waits until [Reap] has something to tell, and reports false if
// there are no children.
func AwaitAnyExit() bool {
	_, _, err := waitForExit(-1, waitNoReap|waitTrapped, nil)
	return err == nil
}

// Reap collects a child that has exited: that one, or any if pid is -1. It
// returns 0 if none has yet, and ECHILD if there is none to wait for. What the
// child had consumed is added to account, unless that is nil. It also returns, once,
// a child that is [Trapped].
func Reap(pid int, account *Account) (int, syscall.WaitStatus, error) {
	var usage waitUsage
	reaped, status, err := waitForExit(pid, unix.WNOHANG|waitTrapped, &usage)
	if reaped > 0 && account != nil && !Trapped(status) {
		account.Add(accountOf(&usage.own))
		account.Add(accountOf(&usage.children))
	}
	// A wait for any child does not see an orphan that was made by pdfork.
	if pid == -1 && errors.Is(err, unix.ECHILD) {
		if own, _ := ownStatus(); own.descendants > 0 { // one that is no reaper has no orphans
			return 0, 0, nil
		}
	}
	return reaped, status, err
}

// WakeWhenOrphaned has the kernel continue the caller when its parent dies.
func WakeWhenOrphaned() {
	signal := int32(unix.SIGCONT)
	_ = procctl(deathSignal, unsafe.Pointer(&signal)) // an old kernel does without
}
