// Package proclist lists the running processes, from the kernel's own records.
//
// A process is named by an [ID], its pid and start time, so that a reused pid
// is not taken for its earlier owner. [Find] and [Snapshot] read what is cheap
// to know; the arguments, executable and environment are read on demand.
//
// It works on Linux, macOS, NetBSD, FreeBSD and Windows, and runs no other
// program. On first use it looks itself up, and if the answer disagrees with
// what the kernel says directly, every call fails with [ErrUnreliable].
// That happens on 32-bit FreeBSD, whose records have another layout, and on
// Linux when /proc belongs to another PID namespace.
//
// The records come from /proc on Linux, from sysctl on the BSDs and macOS, and
// from Toolhelp32 and a handle on each process on Windows.
package proclist

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// ErrGone means that the process no longer exists, or that its pid is now
// another's.
var ErrGone = errors.New("no such process")

// ID names one process for as long as the machine is up.
type ID struct {
	PID int
	// Start is the start time in the kernel's own units, ordered in time, or
	// 0 if it is unknown. Linux counts hundredths of a second, so two owners
	// of a pid within one of those look alike; a pidfd tells them apart.
	//
	// Linux and FreeBSD count from boot. The others give the time of day, so a child
	// that started just after the clock was set back looks older than its parent.
	Start uint64
}

// Process is what was known of a process when it was looked up.
type Process struct {
	ID
	// Parent, Group and Session are pids, or 0 where there is none to give:
	// it lies outside our PID namespace, or the system has no such thing.
	// On Windows, Parent may be long dead; [Table.Children] allows for that.
	Parent, Group, Session int
	// UID is the effective user, or -1 on Windows.
	UID int
	// Threads is 0 where the system does not tell.
	Threads int
	State   State
	// Name is the kernel's short name for it, which may be cut or self-chosen.
	Name string
	// Hidden says that the system keeps the process from this user, as Linux does
	// under hidepid. Only its pids are known then. This package never finds such a
	// process; the field is set by callers, such as killtree, that learn of one by other means.
	Hidden bool
}

// String returns the pid, name and state, as in
//
//	pid 72 "sleep" (sleeping)
//
// The name is quoted, since a process chooses its own. An [Unknown] state is left out.
func (p Process) String() string {
	text := fmt.Sprintf("pid %d %q", p.PID, p.Name)
	if p.State != Unknown {
		text += " (" + p.State.String() + ")"
	}
	return text
}

// Usage is what a process has consumed, and where it is held up.
type Usage struct {
	CPU       time.Duration // user and system time, without its children's
	Memory    uint64        // resident bytes
	WaitingIn string        // the kernel's name for the wait, if it tells
	// ChildrenCPU is the time of the children that it has waited for, and of theirs.
	// It is 0 on macOS and Windows.
	ChildrenCPU time.Duration
}

// Find looks up one process. A zombie is found; a thread's id is not.
//
// On Windows only a [Snapshot] sees threads, so Find gives no count of them and
// leaves the state of a live process Unknown.
func Find(pid int) (Process, error) {
	if err := ensureReliable(); err != nil {
		return Process{}, err
	}
	if pid <= 0 || pid > math.MaxInt32 {
		return Process{}, ErrGone
	}
	return find(pid)
}

// Snapshot lists every process that the caller may see. It is not atomic: one
// that starts or ends meanwhile may be missing.
func Snapshot() (*Table, error) {
	if err := ensureReliable(); err != nil {
		return nil, err
	}
	all, err := list()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	return newTable(all), nil
}

// Argv returns the arguments word for word, empty ones too. They lie in the
// process's own memory, so it can rewrite them. A kernel thread has none, and
// neither, for a moment, has a process in the middle of an exec.
//
// Windows keeps one string, which is split here as C programs split it.
func (id ID) Argv() ([]string, error) { return inspect(id, "arguments", argv) }

// Exe returns the path of the file that the process is running. The path comes
// from the kernel, not from the arguments, which the process can rewrite. On
// Linux, " (deleted)" follows the path of a file that has been removed.
func (id ID) Exe() (string, error) { return inspect(id, "executable", exe) }

// Environ returns the environment, as NAME=VALUE. On Unix it is the one that
// the process started with. macOS withholds it for Apple's own programs.
// FreeBSD gives an error for an empty one, and for a few that it fails to read.
func (id ID) Environ() ([]string, error) { return inspect(id, "environment", environ) }

// Dir returns the working directory. On Linux, " (deleted)" follows the path of one
// that has been removed.
func (id ID) Dir() (string, error) { return inspect(id, "working directory", workDirName) }

// Usage returns what the process has consumed so far.
func (id ID) Usage() (Usage, error) { return inspect(id, "usage", usage) }

// inspect reads by pid and checks the identity afterwards: a pid that was id's
// before the read and still is cannot have been another's in between. A zombie
// has nothing left to read, and so counts as gone. So does an exiting process that
// can no longer be read, for which NetBSD and macOS give EINVAL.
func inspect[T any](id ID, what string, read func(pid int) (T, error)) (T, error) {
	var none T
	value, readErr := read(id.PID)
	now, err := Find(id.PID)
	switch {
	case err != nil:
		return none, err
	case !id.matches(now.ID) || now.State == Zombie || readErr != nil && now.State == Exiting:
		return none, ErrGone
	case readErr != nil:
		return none, fmt.Errorf("%s of process %d: %w", what, id.PID, readErr)
	}
	return value, nil
}

// matches reports whether two IDs may name one process. It allows for an unknown
// start time, which NetBSD withholds from a live process whose lock happens to be
// held.
func (id ID) matches(other ID) bool {
	return id.PID == other.PID && (id.Start == other.Start || id.Start == 0 || other.Start == 0)
}
