package model

import "time"

// Sharing says what a program's cases share with other cases, and so when they may run.
type Sharing struct {
	// Locks are names. Two cases that hold the same one never run together.
	Locks []string
	// After holds the IDs of programs whose cases go first, if they are in the run at all.
	// Their verdicts do not matter.
	After []string

	// Needs names fixtures. Each is a [Fixture], or is made by the cases that have its name
	// in SetsUp. If it cannot be made, the cases that need it are broken.
	Needs []string
	// SetsUp names the fixtures that the program sets up. The processes that it starts live
	// until those fixtures end. CleansUp names the fixtures that it cleans up, after every case
	// that needs them. Both are for a program whose one case is [MainCase].
	SetsUp, CleansUp []string
}

// A Fixture is a process tree that several cases use, such as a server. It is started for
// the first case that needs it, and ended after the last.
type Fixture struct {
	Name string
	// Command starts it. It may stay in the foreground, or leave a daemon and exit with 0.
	Command []string
	// Ready is tried until it succeeds. If it is empty, the fixture is ready once started.
	Ready []string
	// Dir is the absolute directory that both commands start in. A command's first word is
	// relative to it if it has a slash, and is otherwise looked for in PATH.
	Dir string
	// Env holds NAME=VALUE entries for both commands, and for the cases that need the fixture.
	Env []string
	// Timeout is how long it may take to become ready. Nil means a minute, and zero no limit.
	Timeout *time.Duration
	// Grace is the time between SIGTERM and the kill. If it is nil, the run's applies.
	Grace *time.Duration
}
