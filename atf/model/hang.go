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
	// Deadlocks are the ones that atfrun could prove. The tree may have had others.
	Deadlocks []Deadlock `json:"deadlocks,omitempty"`
}

// A HangCause is why the runner ended a command that had not exited.
type HangCause uint8

const (
	// CauseTimeout means that the phase ran past its timeout.
	CauseTimeout HangCause = iota
	// CauseInterrupt means that the runner got a signal, or that an error aborted the run.
	CauseInterrupt
	// CauseDeadline means that the whole run ran past its deadline.
	CauseDeadline
	// CauseOutputLimit means that stdout or stderr grew past its limit.
	CauseOutputLimit
	// CauseIdle means that for too long the tree printed nothing and used almost no processor time.
	CauseIdle
	// CauseMaxMemory means that the tree used more memory than its limit.
	CauseMaxMemory
	// CauseMaxProcesses means that the tree had more processes than its limit.
	CauseMaxProcesses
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
