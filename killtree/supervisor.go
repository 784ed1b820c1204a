package killtree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/supervisor"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// ErrSupervisorDied means that a supervisor process was killed or crashed. Its
// tree has been ended all the same, but the command's status is lost.
var ErrSupervisorDied = supervisor.ErrDied

// A Supervisor is a job slot. The commands started in it, and all that they
// start, are one tree until [Supervisor.Kill] ends it and the slot begins afresh.
// So a later command can deal with a daemon that an earlier one started.
//
// On Unix it is a process, kept from tree to tree, and needs [Init]. Each command
// leads a new session and begins with umask 022, core dumps allowed, and no
// signal ignored or blocked. Its methods are safe for concurrent use.
type Supervisor struct {
	strategy Strategy
	epilogue []string
	options  Options
	meter    meter

	mu     sync.Mutex
	slot   slot
	closed bool
	// previousOutcome and previousErr record what happened to the processes of a
	// supervisor that died and was replaced. The next Kill reports them.
	previousOutcome walk.Outcome
	previousErr     error
}

// A slot is a controller in which any number of commands can be started.
type slot interface {
	scope.Controller
	Start(*exec.Cmd) (*scope.Root, error)
	// Alive reports whether the slot can start another command.
	Alive() bool
}

// NewSupervisor returns an empty job slot, which the caller must close.
//
// If the caller dies first, the tree is ended. On Unix the epilogue, an absolute
// path and its arguments, is then run to tidy up whatever else the caller had.
func NewSupervisor(strategy Strategy, epilogue ...string) (*Supervisor, error) {
	return Options{}.NewSupervisor(strategy, epilogue...)
}

// NewSupervisor is [NewSupervisor] with these options. It refuses Grace, KillOnExit and
// OnEnd, since in a slot it is for the caller to say when and how a tree ends.
func (o Options) NewSupervisor(strategy Strategy, epilogue ...string) (*Supervisor, error) {
	if o.Grace != 0 || o.KillOnExit || o.OnEnd != nil {
		return nil, errors.New("a Supervisor does not take Grace, KillOnExit or OnEnd: call its Terminate, Kill and Leftovers")
	}
	resolved, err := o.resolve(strategy)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{strategy: resolved, epilogue: epilogue, options: o, meter: meter{adoptsOrphans: resolved&Reaper != 0}}
	if s.slot, err = o.newSlot(scope.Strategy(resolved), epilogue); err != nil {
		return nil, err
	}
	return s, nil
}

// Strategy returns the strategy in force, which is never [Auto].
func (s *Supervisor) Strategy() Strategy { return s.strategy }

// Start adds a command to the tree. It takes cmd as a description only: its
// streams must be files or nil, it must have no context, and the caller must not
// wait for it. A relative or empty Dir is taken from where the caller was when
// the supervisor process started. One that has died is replaced, and the next
// Kill tells of that.
func (s *Supervisor) Start(cmd *exec.Cmd) (*Child, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, os.ErrClosed
	}
	if !s.slot.Alive() {
		fresh, err := s.options.newSlot(scope.Strategy(s.strategy), s.epilogue)
		if err != nil {
			return nil, err
		}
		s.previousOutcome, s.previousErr = s.killAll()
		s.slot = fresh
		s.meter.restoreLimits(fresh)
	}
	root, err := s.slot.Start(cmd)
	if err != nil {
		return nil, err
	}
	s.meter.addRoot(root)
	return &Child{controller: s.slot, root: root}, nil
}

func (s *Supervisor) controller() scope.Controller {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slot
}

// Alive is false from the death of the supervisor process, which ends the tree, until
// Start replaces it.
func (s *Supervisor) Alive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.slot.Alive()
}

// Processes is as [Tree.Processes].
func (s *Supervisor) Processes() ([]proclist.Process, error) {
	return s.controller().Members(scope.WholeTree)
}

// Leftovers is as [Tree.Leftovers].
func (s *Supervisor) Leftovers() ([]proclist.Process, error) { return leftovers(s.controller()) }

// Terminate is as [Tree.Terminate].
func (s *Supervisor) Terminate(ctx context.Context) error {
	return terminate(ctx, s.controller(), scope.WholeTree)
}

// Pause stops every process of the tree until Resume, Start, Terminate or Kill.
func (s *Supervisor) Pause() error {
	_, err := s.controller().Freeze()
	return err
}

// Resume continues the processes that Pause or Leftovers stopped.
func (s *Supervisor) Resume() error { return s.controller().Thaw() }

// Kill is as [Tree.Kill], and leaves the slot ready for the next tree, which is
// never blamed for this one's survivors.
func (s *Supervisor) Kill() (Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	report, err := timeKill(s.killAll)
	report.Usage = s.meter.finish(s.slot, report.Killed)
	if err != nil || len(report.Survivors) > 0 {
		_ = s.slot.Close() // its error only repeats the survivors
	}
	return report, err
}

// killAll kills the slot's processes, and adds previousOutcome to the result.
func (s *Supervisor) killAll() (walk.Outcome, error) {
	outcome, err := s.slot.Kill(scope.WholeTree)
	outcome.Killed = append(s.previousOutcome.Killed, outcome.Killed...)
	outcome.Survivors = append(s.previousOutcome.Survivors, outcome.Survivors...)
	outcome.Warnings = append(s.previousOutcome.Warnings, outcome.Warnings...)
	err = errors.Join(s.previousErr, err)
	s.previousOutcome, s.previousErr = walk.Outcome{}, nil
	return outcome, err
}

// Close kills the tree and gives up the slot. Its error tells of processes that
// may have survived. It is safe to call twice.
func (s *Supervisor) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	report, err := s.Kill()
	return errors.Join(err, report.err(), s.controller().Close())
}

// A Child is one command in a [Supervisor]. Attached to it are its process group
// and, for as long as it lives, its descendants; a daemon is not.
type Child struct {
	controller scope.Controller
	root       *scope.Root
}

// PID returns the command's process id.
func (c *Child) PID() int { return c.root.PID }

// Done is closed when the command has exited, or can no longer be waited for.
func (c *Child) Done() <-chan struct{} { return c.root.Done() }

// Wait waits until Done and returns how the command ended. It kills nothing.
func (c *Child) Wait() (syscall.WaitStatus, error) { return c.root.Status() }

// Processes is as [Tree.Processes], for what is attached to the command.
func (c *Child) Processes() ([]proclist.Process, error) { return c.controller.Members(c.attached()) }

// Terminate is as [Tree.Terminate], for what is attached to the command.
func (c *Child) Terminate(ctx context.Context) error {
	return terminate(ctx, c.controller, c.attached())
}

// Kill is as [Tree.Kill], for what is attached to the command.
func (c *Child) Kill() (Report, error) {
	return timeKill(func() (walk.Outcome, error) { return c.controller.Kill(c.attached()) })
}

func (c *Child) attached() scope.Selection { return scope.Selection(c.root.PID) }
