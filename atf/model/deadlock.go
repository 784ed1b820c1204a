package model

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Deadlock is a set of threads that were proved unable to release each other.
type Deadlock struct {
	Kind  DeadlockKind   `json:"kind"`
	Steps []DeadlockStep `json:"steps"`
}

// A DeadlockStep is one thread of a deadlock.
type DeadlockStep struct {
	PID  int  `json:"pid"`
	Wait Wait `json:"wait"`
}

// A DeadlockKind says what was proved.
type DeadlockKind uint8

const (
	// DeadlockCycle means that each step waits for the next, and the last for the first.
	// Only a signal can end it.
	DeadlockCycle DeadlockKind = iota
	// DeadlockFIFOCycle is a cycle through a FIFO, in a tree in which no process can
	// run. A process outside the tree could still end it, by opening the FIFO.
	DeadlockFIFOCycle
	// DeadlockFIFOOpen means that each step is opening a FIFO, in a tree in which no
	// process can run. Nothing shows which process was meant to open the other end.
	DeadlockFIFOOpen
)

var deadlockKindNames = []string{"cycle", "fifo_cycle", "fifo_open"}

// MarshalText implements [encoding.TextMarshaler].
func (k DeadlockKind) MarshalText() ([]byte, error) { return enum.Marshal(deadlockKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *DeadlockKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "kind of deadlock", deadlockKindNames, text)
}
