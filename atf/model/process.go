package model

import "time"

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
	// Waits say what the threads of a hung process were doing, the most informative first.
	Waits []Wait `json:"waits,omitempty"`
	// Load is the percentage of one processor that a running process used in a short sample.
	Load int `json:"load_percent,omitempty"`
	// Dir is the working directory of a leak, or of a hung process that waited on a named file.
	Dir string `json:"dir,omitempty"`
	// Sockets are those on which a leak listened. Where the system does not tell what a
	// hung process waits for, they are all of its sockets.
	Sockets []Socket `json:"sockets,omitempty"`
	// Inspection is what the user's on-timeout command printed about it.
	Inspection string `json:"inspection,omitempty"`
	// Stacks say where a hung process was, the most informative first.
	Stacks []Stack `json:"stacks,omitempty"`
	// NoStacks says why Stacks is empty, if atfrun wanted them and could not get them.
	NoStacks string `json:"no_stacks,omitempty"`
	// CheckOutput is set for a hung atf-check, which prints its command's output only at the end.
	CheckOutput CheckOutput `json:"check_output,omitzero"`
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

// A CheckOutput is the end of what the command of an unfinished atf-check had printed.
type CheckOutput struct {
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}
