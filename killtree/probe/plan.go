package probe

import (
	"encoding/json"
	"os"
	"os/exec"
)

// A plan tells a fixture, which is this program run again, how to behave.
//
// Every fixture writes messages to its standard output. Its standard input is the
// lifeline, a pipe from the lab that its descendants share. They all exit when the
// lifeline closes, as it does if this program is killed.
type plan struct {
	// Name is one word, unique in its trial.
	Name  string
	Place place `json:",omitempty"`
	// NoStderr keeps it from inheriting its parent's standard error.
	NoStderr bool `json:",omitempty"`
	// Subreaper makes it adopt its orphaned descendants.
	Subreaper bool `json:",omitempty"`

	// Default is a signal that gets the kernel's default action in place of Go's handler.
	Default sig `json:",omitempty"`
	// Catch is a signal to handle and report. With ExitOnCatch the fixture then exits.
	Catch       sig  `json:",omitempty"`
	ExitOnCatch bool `json:",omitempty"`

	Child *plan     `json:",omitempty"`
	Spawn spawnTime `json:",omitempty"`
	Work  activity  `json:",omitempty"`

	// group is the process group for a root to join, if not one of its own.
	group int
}

// A place is where a process starts, relative to its parent.
type place uint8

const (
	withParent place = iota
	ownGroup
	ownSession
	outsideJob
)

// A spawnTime is when a fixture starts its Child.
type spawnTime uint8

const (
	atStart spawnTime = iota
	onRequest
	onCatch
)

// An activity is what a fixture does until it is ended.
type activity uint8

const (
	idle activity = iota
	spinning
	forking
	// forkingSlowly is forking with enough memory that each fork takes a while.
	forkingSlowly
)

// A sig is a signal's name, which exists even where the signal does not.
type sig string

const (
	sigHup  sig = "SIGHUP"
	sigTerm sig = "SIGTERM"
	sigKill sig = "SIGKILL"
	sigStop sig = "SIGSTOP"
	sigCont sig = "SIGCONT"
	// sigNull only asks whether a signal could be sent.
	sigNull sig = "signal 0"
)

// A messageKind is the KIND in a fixture's message, a line of "NAME PID KIND DETAIL".
type messageKind string

const (
	saysReady   messageKind = "ready"
	saysCaught  messageKind = "caught"
	saysRefused messageKind = "refused" // its Child was not permitted to start
	saysFailed  messageKind = "failed"
	saysLacks   messageKind = "lacks"
)

// The first arguments by which Init knows what this process was started as.
const (
	fixtureFlag = "--atfrun-probe-fixture"
	thawerFlag  = "--atfrun-probe-thawer"
)

func (p plan) command(stdin, stdout, stderr *os.File) (*exec.Cmd, error) {
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	cmd, err := selfCommand(fixtureFlag, string(encoded))
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = placement(p.Place, p.group)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	if !p.NoStderr {
		cmd.Stderr = stderr
	}
	return cmd, nil
}

func selfCommand(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	// A stop must reach every thread, so keep their number alike on all machines.
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	return cmd, nil
}
