package model

import "github.com/atfrun/atfrun/atf/internal/enum"

// A Stack is where a shell, or some threads or goroutines of one process, had got to.
type Stack struct {
	Kind StackKind `json:"kind"`
	// Count is how many threads or goroutines had this same stack.
	Count int `json:"count"`
	// In is what the innermost of the user's own frames was waiting for: a call,
	// or a shell's command. It is empty if that frame was itself running.
	In string `json:"in,omitempty"`
	// Args are the arguments of In, if that is atf_check.
	Args []string `json:"args,omitempty"`
	// Frames begin with the innermost.
	Frames []Frame `json:"frames,omitempty"`
}

// A Frame is one call of a [Stack]. What is not known is empty.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	// Own says that the code is the user's, and not the system's, a dependency's
	// or a test framework's.
	Own bool `json:"own,omitempty"`
}

// A StackKind says what a [Stack] is the stack of.
type StackKind uint8

// The kinds of stack.
const (
	ThreadStack StackKind = iota
	GoroutineStack
	ShellStack
)

var stackKindNames = []string{"thread", "goroutine", "shell"}

// String returns the name under which the value is shown and stored.
func (k StackKind) String() string { return enum.Name(stackKindNames, k) }

// MarshalText implements [encoding.TextMarshaler].
func (k StackKind) MarshalText() ([]byte, error) { return enum.Marshal(stackKindNames, k) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *StackKind) UnmarshalText(text []byte) error {
	return enum.Parse(k, "kind of stack", stackKindNames, text)
}
