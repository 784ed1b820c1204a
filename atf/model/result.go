package model

import "time"

// A Result is all that is known of one attempt at one case.
type Result struct {
	Attempt
	Outcome
	Suite     string    `json:"suite,omitempty"`
	Interface Interface `json:"interface"`
	// UnknownInterface is empty, except in a stored result whose kind of program
	// this version does not know. It then holds the kind's stored name, and
	// Interface holds a value that is not among [Interfaces] and cannot be
	// marshalled. Package report writes this name in its place.
	UnknownInterface string   `json:"-"`
	Metadata         Metadata `json:"metadata,omitzero"`

	// Retried marks an attempt that another one follows: a bad one, or any that did not
	// pass while a shared resource was used up. It is kept, but only the last attempt counts.
	Retried bool `json:"retried,omitempty"`
	// Flaky marks a good attempt that follows a bad one.
	Flaky bool `json:"flaky,omitempty"`

	// Duration covers the body alone, as in kyua, and leaves out pauses.
	Duration time.Duration `json:"duration_ns"`
	// Occupied is how long the attempt held its job slot, cleanup included.
	Occupied time.Duration `json:"occupied_ns"`
	// Exit is how the body ended; nil if it never started or was not seen to end.
	Exit *Exit `json:"exit,omitempty"`
	// Usage is what the whole tree consumed, daemons and the cleanup included.
	Usage Usage `json:"usage,omitzero"`
	// Strategy names the kill strategy that was in force.
	Strategy string `json:"strategy,omitempty"`
	// Interpreter names the interpreter that ran the program, if atfrun chose it.
	Interpreter string `json:"interpreter,omitempty"`
	// TimedOut says that the body's deadline passed.
	TimedOut bool `json:"timed_out,omitempty"`
	// Interrupted says that the body was killed because the run was stopped.
	Interrupted bool `json:"interrupted,omitempty"`

	// Subtests are those of a Go test, at any depth, in the order that they began.
	// MoreSubtests counts those that there was no room for.
	Subtests     []Subtest `json:"subtests,omitempty"`
	MoreSubtests int       `json:"more_subtests,omitempty"`

	// Hangs hold the process tree at each deadline that passed.
	Hangs []Hang `json:"hangs,omitempty"`
	// Cuts are like Hangs, for a body or cleanup that was ended for any cause but its timeout.
	Cuts []Hang `json:"cuts,omitempty"`
	// Leaks are the processes that were still running when the case was over, and were
	// then killed.
	Leaks Census `json:"leaks,omitzero"`
	// Ended are the processes that were killed but are not leaks: the body's process
	// group ahead of a cleanup, and helpers that the user declared.
	Ended Census `json:"ended,omitzero"`
	// Survivors are the processes that could not be killed. Each has a Cause.
	Survivors Census `json:"survivors,omitzero"`
	// MayHaveSurvivors says that the tree is not known to be gone: the kill failed or a
	// process escaped, and no survivor could be identified. Warnings has the cause.
	MayHaveSurvivors bool `json:"may_have_survivors,omitempty"`

	// Backtrace is what a debugger printed for the body's core dump.
	Backtrace string `json:"backtrace,omitempty"`
	// FilesLeft lists the top level of the work directory after a bad verdict.
	FilesLeft []string `json:"files_left,omitempty"`
	// Attachments are the files that matched [Program.Attach], after a bad verdict.
	Attachments []Attachment `json:"attachments,omitempty"`
	// KeptDir is the work directory, if it was kept on request.
	KeptDir string `json:"kept_dir,omitempty"`
	// Warnings are problems that do not change the verdict, such as a work directory
	// that could not be removed.
	Warnings []string `json:"warnings,omitempty"`

	// Stdout and Stderr are stored beside the journal, not in it.
	Stdout Output `json:"-"`
	Stderr Output `json:"-"`
}

// HasSurvivors reports whether a process of the case is known to be still running, or may be.
func (r *Result) HasSurvivors() bool { return r.Survivors.Count() > 0 || r.MayHaveSurvivors }

// A Subtest is a part of a case that has a verdict of its own. One that began and
// did not finish is [Broken].
type Subtest struct {
	// Name is the full name, such as "TestOpen/empty", by which it can be run as a case.
	Name     string        `json:"name"`
	Verdict  Verdict       `json:"verdict"`
	Reason   string        `json:"reason,omitempty"`
	Duration time.Duration `json:"duration_ns"`
}

// An Attempt identifies one execution of a case.
type Attempt struct {
	Case CaseID `json:"case"`
	// Round counts the repetitions of the whole selection, from 1.
	Round int `json:"round"`
	// Try counts the attempts at this case within the round, from 1.
	Try int `json:"try"`
	// Slot is the job slot that the attempt ran in, from 0.
	Slot  int       `json:"slot"`
	Start time.Time `json:"start"`
}

// Usage is what a process tree has consumed. A figure that is not known is 0.
type Usage struct {
	CPU time.Duration `json:"cpu_ns"`
	// PeakMemory is the most bytes that were seen resident at once.
	PeakMemory uint64 `json:"peak_memory"`
	// LimitedBy names what enforced the limits on the tree's memory or processes, if it
	// had any: the strategy "cgroup" or "job", or else "sampling".
	LimitedBy string `json:"limited_by,omitempty"`
}

// An Exit is how a process ended.
type Exit struct {
	// Code is the exit status. It means nothing if Signal is set.
	Code int `json:"code"`
	// Signal is the number of the signal that ended the process, or 0.
	Signal     int  `json:"signal,omitempty"`
	CoreDumped bool `json:"core_dumped,omitempty"`
}

// Output is what is kept of a stream: all of it in Head, or its two ends.
type Output struct {
	Head []byte
	// Omitted counts the bytes that were dropped between Head and Tail.
	Omitted int64
	Tail    []byte
}

// Size returns the number of bytes that were written to the stream.
func (o Output) Size() int64 { return int64(len(o.Head)) + o.Omitted + int64(len(o.Tail)) }
