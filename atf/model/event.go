package model

import (
	"time"

	"github.com/atfrun/atfrun/atf/internal/enum"
)

// An Event is one step of a run. A run is [RunStarted], [RunPlanned], then for
// each attempt [CaseStarted], perhaps [CaseSlow], and [CaseFinished], and last
// [RunFinished]. A [Warning] may come anywhere after the first event, and
// [FixtureStarted] and [FixtureFinished] anywhere after the second. Attempts in
// different slots interleave, and a run that was killed just stops.
//
// The events are the pointer types; no other type is an Event.
type Event interface{ isEvent() }

// RunStarted opens a run.
type RunStarted struct {
	Time time.Time `json:"time"`
	// Runner is the version of atfrun.
	Runner string `json:"runner"`
	// Root is the absolute directory that program IDs are relative to.
	Root string `json:"root"`
	Host Host   `json:"host"`
	// Strategy names the kill strategy in force.
	Strategy string `json:"strategy"`
	Jobs     int    `json:"jobs"`
	// Rerun is the command that runs one case again once its ID is appended.
	Rerun []string `json:"rerun,omitempty"`
	// ResultsID names the copy of the run in kyua's store, if "kyua test" made one.
	ResultsID string `json:"results_id,omitempty"`
	// Seed ordered the cases if they were shuffled, and is nil otherwise.
	Seed *uint64 `json:"seed,omitempty"`
	// Environment is recorded only on request, since it may hold secrets.
	Environment []string `json:"environment,omitempty"`
}

// A Host describes a machine in the terms of uname.
type Host struct {
	// OS is Go's name for the system, which tells how its shell quotes.
	OS      string `json:"os"`
	System  string `json:"system,omitempty"`
	Name    string `json:"name,omitempty"`
	Release string `json:"release,omitempty"`
	Version string `json:"version,omitempty"`
	Machine string `json:"machine,omitempty"`
}

// RunPlanned says what is to run, once the programs have been listed.
type RunPlanned struct {
	// Cases are those of one round of this run, in the order they were chosen.
	Cases []CaseID `json:"cases"`
	// Rounds is how often they are to run; 0 means until one fails.
	Rounds int   `json:"rounds"`
	Shard  Shard `json:"shard,omitzero"`
	// Unmatched are the filters that selected nothing. One is enough to fail the run.
	Unmatched []string `json:"unmatched_filters,omitempty"`
}

// A Shard is one part of a selection that is divided among several runs.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Division is a digest of which case went to which shard. Two shards belong
	// together if and only if their digests are equal.
	Division string `json:"division"`
}

// CaseStarted says that an attempt has taken a job slot.
type CaseStarted struct{ Attempt }

// CaseSlow says that an attempt is still running after a long time.
type CaseSlow struct {
	Attempt
	Elapsed time.Duration `json:"elapsed_ns"`
	// Limit is the deadline of the running phase; 0 if it has none.
	Limit time.Duration `json:"limit_ns,omitempty"`
}

// CaseFinished says that an attempt is over and its processes have been killed.
type CaseFinished struct{ Result }

// FixtureStarted says that a fixture's command, or its first set-up case, is starting.
type FixtureStarted struct {
	Name  string    `json:"name"`
	Start time.Time `json:"start"`
	// Command is empty for a fixture that cases set up.
	Command []string `json:"command,omitempty"`
}

// FixtureFinished says that a fixture is over and its processes have been killed. It has
// no verdict: a failure shows in the cases that needed it, and a survivor in the last of them.
type FixtureFinished struct {
	FixtureStarted
	// ReadyAfter is 0 if it never became ready.
	ReadyAfter time.Duration `json:"ready_after_ns,omitempty"`
	Duration   time.Duration `json:"duration_ns"`
	// Failure is set if the fixture did not become ready, or died. Its cases have it as their reason.
	Failure string `json:"failure,omitempty"`
	// Ended are the processes that it had at its end. They are not leaks.
	Ended Census `json:"ended,omitzero"`

	// These are as in a [Result].
	Survivors        Census   `json:"survivors,omitzero"`
	MayHaveSurvivors bool     `json:"may_have_survivors,omitempty"`
	Usage            Usage    `json:"usage,omitzero"`
	KeptDir          string   `json:"kept_dir,omitempty"`
	Warnings         []string `json:"warnings,omitempty"`

	// Stdout and Stderr hold the end of what its command printed.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// A Warning is a message for the user that belongs to no single attempt.
type Warning struct {
	Text string `json:"text"`
	// Filter is nil unless the warning is about a filter that selected nothing.
	Filter *string `json:"filter,omitempty"`
}

// RunFinished closes a run.
type RunFinished struct {
	Time   time.Time `json:"time"`
	Ending Ending    `json:"ending"`
	// Reason explains an Ending other than Completed: the signal, or the error.
	Reason string `json:"reason,omitempty"`
}

func (*RunStarted) isEvent()      {}
func (*RunPlanned) isEvent()      {}
func (*CaseStarted) isEvent()     {}
func (*CaseSlow) isEvent()        {}
func (*CaseFinished) isEvent()    {}
func (*FixtureStarted) isEvent()  {}
func (*FixtureFinished) isEvent() {}
func (*Warning) isEvent()         {}
func (*RunFinished) isEvent()     {}

// An Ending is why a run stopped. Only Completed means that nothing was left out.
type Ending uint8

const (
	// Aborted means that atfrun could not do its own job, as on a full disk.
	Aborted Ending = iota
	// Interrupted means that the user stopped the run.
	Interrupted
	// OutOfTime means that the deadline of the whole run passed.
	OutOfTime
	// FailedFast means that a bad verdict stopped the run, as was asked.
	FailedFast
	// Completed means that every planned case has a result.
	Completed
)

var endingNames = []string{"aborted", "interrupted", "out_of_time", "failed_fast", "completed"}

// String returns the name under which the value is shown and stored.
func (e Ending) String() string { return enum.Name(endingNames, e) }

// MarshalText implements [encoding.TextMarshaler].
func (e Ending) MarshalText() ([]byte, error) { return enum.Marshal(endingNames, e) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (e *Ending) UnmarshalText(text []byte) error { return enum.Parse(e, "ending", endingNames, text) }
