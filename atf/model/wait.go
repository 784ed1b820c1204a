package model

import (
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
)

// A Wait is what one thread of a process was doing, or several threads in the same way.
type Wait struct {
	Kind WaitKind `json:"kind"`
	// Threads counts the threads in this wait, and Thread is the id of the first.
	// Both are 0 in a process with one thread.
	Threads int `json:"threads,omitempty"`
	Thread  int `json:"thread,omitempty"`
	// Timeout is the length of a sleep, or the limit on another wait. If the thread
	// gave an absolute deadline instead, Remaining is the time that was left.
	Timeout   time.Duration `json:"timeout_ns,omitempty"`
	Remaining time.Duration `json:"remaining_ns,omitempty"`
	// Files are what it waited on. MoreFiles counts those that are left out.
	Files     []WaitedFile `json:"files,omitempty"`
	MoreFiles int          `json:"more_files,omitempty"`
	// Guessed means that the system reported only the kind of wait. Files then lists
	// the process's files that such a wait could be on.
	Guessed bool `json:"guessed,omitempty"`
	// For lists the children waited for, the owner of a mutex, the thread to be
	// joined, or the tracer.
	For Parties `json:"for,omitzero"`
	// Lock is the kind of file lock that was asked for, and Shared says that it was to be shared.
	Lock   LockKind `json:"lock,omitempty"`
	Shared bool     `json:"shared,omitempty"`
	// Signal names the signal that stopped the process.
	Signal string `json:"signal,omitempty"`
}

// A WaitedFile is a file that a thread waited on.
type WaitedFile struct {
	Kind FileKind `json:"kind"`
	// FD is the descriptor, or -1 for a file that was still being opened.
	FD   int    `json:"fd"`
	Path string `json:"path,omitempty"`
	// Writing is set if the thread waited to write to the file, or was opening it for writing.
	Writing bool   `json:"writing,omitempty"`
	Socket  Socket `json:"socket,omitzero"`
	// Holders had the other end of a pipe, FIFO or socket, or the lock that was in the way.
	// It is empty if none could be seen.
	Holders Parties `json:"holders,omitzero"`
}

// Parties are the first few of a set of processes, and the number of the rest.
type Parties struct {
	First []Party `json:"first,omitempty"`
	More  int     `json:"more,omitempty"`
}

// A Party is a process, or one of its threads, that another waited for.
type Party struct {
	PID    int    `json:"pid"`
	Thread int    `json:"thread,omitempty"`
	Name   string `json:"name,omitempty"`
	// Outside is set for a process that is not in the tree.
	Outside bool `json:"outside,omitempty"`
}

// A WaitKind is what a thread was doing.
type WaitKind uint8

// The kinds of wait.
const (
	WaitOther   WaitKind = iota // in none of the waits below, or not read
	WaitRunning                 // running, or ready to
	WaitStopped                 // stopped by a signal
	WaitTraced                  // stopped by a debugger
	WaitChild
	WaitRead
	WaitWrite
	WaitOpen
	WaitAccept
	WaitConnect
	WaitPoll  // for any of several files: poll, select, epoll or kqueue
	WaitLock  // for a lock on a file
	WaitMutex // for a mutex whose owner is known
	WaitJoin  // for a thread to end
	WaitFutex // on any other lock or condition in memory
	WaitSleep
	WaitSignal
)

var waitKindNames = []string{
	"other", "running", "stopped", "traced", "child", "read", "write", "open", "accept", "connect",
	"poll", "lock", "mutex", "join", "futex", "sleep", "signal",
}

// MarshalText implements [encoding.TextMarshaler].
func (k WaitKind) MarshalText() ([]byte, error) { return enum.Marshal(waitKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *WaitKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "kind of wait", waitKindNames, text)
}

// A FileKind is what a descriptor refers to.
type FileKind uint8

// The kinds of file.
const (
	FileOther FileKind = iota
	FilePipe
	FileFIFO
	FileSocket
	FileTerminal
	FileTimer   // a timerfd
	FileSignals // a signalfd
	FileEvent   // an eventfd
	FileProcess // a pidfd, whose process is given as the holder
)

var fileKindNames = []string{"other", "pipe", "fifo", "socket", "terminal", "timer", "signals", "event", "process"}

// MarshalText implements [encoding.TextMarshaler].
func (k FileKind) MarshalText() ([]byte, error) { return enum.Marshal(fileKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *FileKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "kind of file", fileKindNames, text)
}

// A LockKind is the call by which a file is locked.
type LockKind uint8

// The kinds of lock.
const (
	LockUnknown LockKind = iota
	LockFlock            // flock; it belongs to the open file, which processes may share
	LockPOSIX            // fcntl or lockf; it belongs to the process
	LockOFD              // fcntl; it belongs to the open file
)

var lockKindNames = []string{"unknown", "flock", "posix", "ofd"}

// MarshalText implements [encoding.TextMarshaler].
func (k LockKind) MarshalText() ([]byte, error) { return enum.Marshal(lockKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *LockKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "kind of lock", lockKindNames, text)
}
