//go:build unix

package supervisor

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A config is the first message to a supervisor. It gets no reply.
type config struct {
	Strategy scope.Strategy
	Tag      string
	// StandIn says that the supervisor takes the place of a single exec.Cmd.
	StandIn bool
	// Epilogue is run, once the tree is gone, if the owner dies.
	Epilogue []string
	// Expendable has the OOM killer take the commands first.
	Expendable bool
}

func (cfg *config) code(c *codec) {
	number(c, &cfg.Strategy)
	text(c, &cfg.Tag)
	flag(c, &cfg.StandIn)
	list(c, &cfg.Epilogue, text)
	flag(c, &cfg.Expendable)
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
	opSetLimits
	opClose
)

// A request gets one message in reply, before the next request is sent.
type request struct {
	Op        operation
	Selection scope.Selection
	Signal    syscall.Signal
	Limits    kernel.Limits
	Command   command
}

func (r *request) code(c *codec) {
	number(c, &r.Op)
	number(c, &r.Selection)
	number(c, &r.Signal)
	number(c, &r.Limits.Memory)
	number(c, &r.Limits.Processes)
	text(c, &r.Command.Path)
	text(c, &r.Command.Dir)
	list(c, &r.Command.Args, text)
	list(c, &r.Command.Env, text)
	text(c, &r.Command.Attr)
	list(c, &r.Command.Attached, flag)
	number(c, &r.Command.Output[0])
	number(c, &r.Command.Output[1])
	number(c, &r.Command.Ignored)
}

type command struct {
	Path, Dir string
	Args, Env []string
	// Attr is the SysProcAttr, whose fields differ by system, as JSON; or empty.
	Attr string
	// Attached says which of the descriptors from 0 up travel with the request.
	// The others are the null device. A stand-in passes on its own instead, but for
	// stdout and stderr, which come as Output says.
	Attached []bool
	Output   [2]route
	// Ignored are the signals that the command of a stand-in is to ignore.
	Ignored sigaction.Set
}

// A message is the reply to a request, or an unrequested notice that the
// supervisor is ready or that Root has exited.
type message struct {
	Notice bool
	Root   proclist.ID
	// Exited says that Root has exited. Status says how, unless StatusErr says why
	// that is unknown.
	Exited    bool
	Status    syscall.WaitStatus
	StatusErr string
	Processes []proclist.Process
	Outcome   walk.Outcome
	Account   kernel.Account
	// Enforced is the answer to opSetLimits.
	Enforced bool
	Err      wireError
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
	text(c, &m.StatusErr)
	list(c, &m.Processes, process)
	list(c, &m.Outcome.Killed, process)
	list(c, &m.Outcome.Survivors, func(c *codec, s *walk.Survivor) {
		process(c, &s.Process)
		text(c, &s.Cause)
	})
	flag(c, &m.Outcome.Escaped)
	list(c, &m.Outcome.Warnings, text)
	number(c, &m.Account.ReapedCPU)
	number(c, &m.Account.ContainerCPU)
	number(c, &m.Account.PeakMemory)
	number(c, &m.Account.ProvenMemory)
	flag(c, &m.Account.OutOfMemory)
	flag(c, &m.Account.OutOfProcesses)
	flag(c, &m.Enforced)
	for _, field := range []*string{&m.Err.Text, &m.Err.Op, &m.Err.Path} {
		text(c, field)
	}
	number(c, &m.Err.Errno)
	flag(c, &m.Err.ProcessDone)
	flag(c, &m.Idle)
}

func process(c *codec, p *proclist.Process) {
	for _, field := range []*int{&p.PID, &p.Parent, &p.Group, &p.Session, &p.UID, &p.Threads} {
		number(c, field)
	}
	number(c, &p.Start)
	number(c, &p.State)
	text(c, &p.Name)
	flag(c, &p.Hidden)
}

// A wireError is an error in a message; the zero value means nil. It keeps the
// parts that callers test for with errors.Is and errors.As.
type wireError struct {
	Text, Op, Path string
	Errno          syscall.Errno
	ProcessDone    bool
}

func newWireError(err error) wireError {
	if err == nil {
		return wireError{}
	}
	f := wireError{Text: err.Error(), ProcessDone: errors.Is(err, os.ErrProcessDone)}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && errors.As(pathErr, &f.Errno) {
		f.Op, f.Path = pathErr.Op, pathErr.Path
	}
	return f
}

func (f wireError) err() error {
	switch {
	case f == wireError{}:
		return nil
	case f.ProcessDone:
		return os.ErrProcessDone
	case f.Errno != 0:
		return &fs.PathError{Op: f.Op, Path: f.Path, Err: f.Errno}
	default:
		return errors.New(f.Text)
	}
}
