package model

import (
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
)

// A Process describes one process of a case. Fields that the system did not report are empty.
type Process struct {
	PID    int      `json:"pid"`
	Parent int      `json:"ppid,omitempty"`
	Name   string   `json:"name,omitempty"`
	Argv   []string `json:"argv"`
	Exe    string   `json:"exe"`
	// State is the system's name for what the process was doing, for display.
	State string        `json:"state,omitempty"`
	CPU   time.Duration `json:"cpu_ns,omitempty"`
	// Memory is the resident size in bytes.
	Memory uint64 `json:"memory,omitempty"`
	// WaitingIn names the kernel function or channel that the process slept in.
	WaitingIn string `json:"waiting_in,omitempty"`
	// Inspection is what the user's on-timeout command printed about it.
	Inspection string `json:"inspection,omitempty"`
	// Cause says why a survivor could not be killed.
	Cause string `json:"cause,omitempty"`
}

// A Census is a list of processes, parents before their children. A huge tree is
// described up to a limit, and the rest is counted by name.
type Census struct {
	Processes []Process `json:"processes,omitempty"`
	// More counts the processes past the limit, by name.
	More map[string]int `json:"more,omitempty"`
}

// Count returns the number of processes, described or not.
func (c Census) Count() int {
	count := len(c.Processes)
	for _, n := range c.More {
		count += n
	}
	return count
}

// A Hang is the process tree of a case at the moment its deadline passed.
type Hang struct {
	Phase Phase         `json:"phase"`
	Limit time.Duration `json:"limit_ns"`
	Tree  Census        `json:"tree"`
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
