//go:build unix

package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A charter is the first message to a supervisor. It gets no answer.
type charter struct {
	Strategy scope.Strategy
	Tag      string
	// StandIn says that it runs one command in its own place.
	StandIn bool
	// Epilogue is run, once the tree is gone, if the owner dies.
	Epilogue []string
}

func (t *charter) code(c *codec) {
	number(c, &t.Strategy)
	text(c, &t.Tag)
	flag(c, &t.StandIn)
	list(c, &t.Epilogue, text)
}

type operation uint8

const (
	opStart operation = iota
	opMembers
	opSignal
	opTerminate
	opFreeze
	opThaw
	opKill
	opClose
)

// A request gets one message in answer, before the next is sent.
type request struct {
	Op      operation
	Extent  scope.Extent
	Signal  syscall.Signal
	Command command
}

func (r *request) code(c *codec) {
	number(c, &r.Op)
	number(c, &r.Extent)
	number(c, &r.Signal)
	text(c, &r.Command.Path)
	text(c, &r.Command.Dir)
	list(c, &r.Command.Args, text)
	list(c, &r.Command.Env, text)
	text(c, &r.Command.Attr)
	list(c, &r.Command.Attached, flag)
}

type command struct {
	Path, Dir string
	Args, Env []string
	// Attr is the SysProcAttr, whose fields differ by system, as JSON; or empty.
	Attr string
	// Attached says which of the descriptors from 0 up travel with the request.
	// The others are the null device. A stand-in passes on its own instead.
	Attached []bool
}

// A message answers a request, or is a notice: that the supervisor is ready, or
// that Root has exited.
type message struct {
	Notice bool
	Root   proclist.ID
	// Exited says that Root has, with Status, or that Lost is why that is unknown.
	Exited    bool
	Status    syscall.WaitStatus
	Lost      string
	Processes []proclist.Process
	Outcome   walk.Outcome
	Failure   failure
	// Idle says that nothing is left in the scope. The client need not ask
	// again until it has started something.
	Idle bool
}

func (m *message) code(c *codec) {
	flag(c, &m.Notice)
	number(c, &m.Root.PID)
	number(c, &m.Root.Start)
	flag(c, &m.Exited)
	number(c, &m.Status)
	text(c, &m.Lost)
	list(c, &m.Processes, process)
	list(c, &m.Outcome.Killed, process)
	list(c, &m.Outcome.Survivors, func(c *codec, s *walk.Survivor) {
		process(c, &s.Process)
		text(c, &s.Cause)
	})
	list(c, &m.Outcome.Warnings, text)
	for _, field := range []*string{&m.Failure.Text, &m.Failure.Op, &m.Failure.Path} {
		text(c, field)
	}
	number(c, &m.Failure.Errno)
	flag(c, &m.Failure.Done)
	flag(c, &m.Idle)
}

func process(c *codec, p *proclist.Process) {
	for _, field := range []*int{&p.PID, &p.Parent, &p.Group, &p.Session, &p.UID, &p.Threads} {
		number(c, field)
	}
	number(c, &p.Start)
	number(c, &p.State)
	text(c, &p.Name)
}

// A failure is an error on the wire, or zero. It keeps what callers test for.
type failure struct {
	Text, Op, Path string
	Errno          syscall.Errno
	Done           bool
}

func newFailure(err error) failure {
	if err == nil {
		return failure{}
	}
	f := failure{Text: err.Error(), Done: errors.Is(err, os.ErrProcessDone)}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && errors.As(pathErr, &f.Errno) {
		f.Op, f.Path = pathErr.Op, pathErr.Path
	}
	return f
}

func (f failure) err() error {
	switch {
	case f == failure{}:
		return nil
	case f.Done:
		return os.ErrProcessDone
	case f.Errno != 0:
		return &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno}
	default:
		return errors.New(f.Text)
	}
}
