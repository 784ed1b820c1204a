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
	// Ignore is a signal for the kernel to ignore.
	Ignore sig `json:",omitempty"`
	// Catch is a signal to handle and report. With ExitOnCatch the fixture then exits.
	Catch       sig  `json:",omitempty"`
	ExitOnCatch bool `json:",omitempty"`
	// NoCore keeps it from dumping core.
	NoCore bool `json:",omitempty"`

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
	sigAbrt sig = "SIGABRT"
	sigChld sig = "SIGCHLD"
	sigProf sig = "SIGPROF"
	// sigNull only asks whether a signal could be sent.
	sigNull sig = "signal 0"
)

// A request is a byte that the lab writes to a lifeline.
type request byte

const (
	requestChild request = iota
	requestAnswer
	requestExit
	// Only a bare target knows these.
	requestVfork
	requestUnblock
)

func (r request) String() string {
	return [...]string{"start your child", "answer", "exit", "call vfork", "unblock the signal"}[r]
}

// A messageKind is the KIND in a fixture's message, a line of "NAME PID KIND DETAIL".
type messageKind string

const (
	saysReady   messageKind = "ready"
	saysCaught  messageKind = "caught"
	saysRefused messageKind = "refused" // its Child was not permitted to start
	saysFailed  messageKind = "failed"
	saysLacks   messageKind = "lacks"
	// The replies to requestAnswer. A bare target says whether it has its signal pending.
	saysAwake   messageKind = "awake"
	saysPending messageKind = "pending"
	// saysMark is written by the lab, under labName, to learn how far it has read.
	saysMark messageKind = "mark"
)

const labName = "lab"

// The first arguments by which Init knows what this process was started as.
const (
	fixtureFlag = "--atfrun-probe-fixture"
	thawerFlag  = "--atfrun-probe-thawer"
)

func (p plan) command() (*exec.Cmd, error) {
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return selfCommand(fixtureFlag, string(encoded))
}

func (p plan) start(stdin, stdout, stderr *os.File) (*os.Process, error) {
	cmd, err := p.command()
	if err != nil {
		return nil, err
	}
	cmd.SysProcAttr = placement(p.Place, p.group)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	if !p.NoStderr {
		cmd.Stderr = stderr
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return cmd.Process, nil
}

func selfCommand(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	// A stop must reach every thread, so keep their number alike on all machines.
	// The runtime would preempt with SIGURG, which a target could take for the lab's.
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2", "GODEBUG=asyncpreemptoff=1")
	return cmd, nil
}
