package model

import (
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
)

// A Hang is the process tree of a case at the moment that the runner decided to end it.
type Hang struct {
	Phase Phase     `json:"phase"`
	Cause HangCause `json:"cause,omitempty"`
	// Limit is the phase's timeout, or 0 if it had none.
	Limit time.Duration `json:"limit_ns"`
	// Elapsed is how long the phase had run. It is 0 in runs stored by the first release.
	Elapsed time.Duration `json:"elapsed_ns,omitempty"`
	Tree    Census        `json:"tree"`
	// Tests are the innermost tests of a Go or GoogleTest program that had begun and not ended.
	Tests []string `json:"tests,omitempty"`
	// Deadlocks are those that were proved.
	Deadlocks []Deadlock `json:"deadlocks,omitempty"`
}

// A HangCause is why the runner ended a command that had not exited.
type HangCause uint8

const (
	// Timeout is the passing of the phase's own limit.
	Timeout HangCause = iota
	// RunInterrupted is a signal to the runner, or an error that aborted the run.
	RunInterrupted
	// RunOutOfTime is the passing of the whole run's deadline.
	RunOutOfTime
	// TooMuchOutput is the passing of the limit on stdout or stderr.
	TooMuchOutput
	// Idle is a long time with no output and next to no use of a processor.
	Idle
	// TooMuchMemory is the passing of the limit on the tree's memory.
	TooMuchMemory
	// TooManyProcesses is the passing of the limit on the tree's processes.
	TooManyProcesses
)

var hangCauseNames = []string{"timeout", "interrupt", "deadline", "output_limit", "idle", "max_memory", "max_processes"}

// MarshalText implements [encoding.TextMarshaler].
func (c HangCause) MarshalText() ([]byte, error) { return enum.Marshal(hangCauseNames, c) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *HangCause) UnmarshalText(text []byte) error {
	return enum.Parse(c, "cause", hangCauseNames, text)
}

// A Phase is the part of a case that one process runs.
type Phase uint8

// The phases of a case, in order.
const (
	Body Phase = iota
	Cleanup
)

var phaseNames = []string{"body", "cleanup"}

// String returns the name under which the value is shown and stored.
func (p Phase) String() string { return enum.Name(phaseNames, p) }

// MarshalText implements [encoding.TextMarshaler].
func (p Phase) MarshalText() ([]byte, error) { return enum.Marshal(phaseNames, p) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Phase) UnmarshalText(text []byte) error { return enum.Parse(p, "phase", phaseNames, text) }
