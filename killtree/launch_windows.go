package killtree

import (
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/walk"
)

// Windows has no supervisor process: a job ends its members when its owner dies.

func initSupervisor()        {}
func adoptOrphans()          {}
func checkSupervisor() error { return nil }
func hasTerminal() bool      { return false }

func holdTerminals(*exec.Cmd) (release func()) { return func() {} }

func (o Options) startTree(cmd *exec.Cmd, strategy func() scope.Strategy) (scope.Controller, *scope.Root, error) {
	if o.Grace > 0 { // Ctrl-Break can be sent only to a group
		defer func(attr *syscall.SysProcAttr) { cmd.SysProcAttr = attr }(cmd.SysProcAttr)
		cmd.SysProcAttr = inOwnGroup(cmd.SysProcAttr)
	}
	return startUnsupervised(cmd, strategy())
}

// inOwnGroup returns a copy, since the caller's attributes may be shared with other commands.
func inOwnGroup(given *syscall.SysProcAttr) *syscall.SysProcAttr {
	var attr syscall.SysProcAttr
	if given != nil {
		attr = *given
	}
	attr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
	return &attr
}

// localSlot is a job slot in the caller's own process.
type localSlot struct {
	*scope.Scope
	closed atomic.Bool
}

func (Options) newSlot(strategy scope.Strategy, _ []string) (slot, error) {
	s, err := scope.New(strategy, scope.NewTag(), scope.InOwner)
	if err != nil {
		return nil, err
	}
	return &localSlot{Scope: s}, nil
}

// Start runs a copy of cmd in a process group of its own, where Ctrl-C does not
// reach it: what an interrupt ends is for the slot's owner to decide.
func (s *localSlot) Start(cmd *exec.Cmd) (*scope.Root, error) {
	for _, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		if _, isFile := stream.(*os.File); !isFile && stream != nil {
			return nil, fmt.Errorf("%s: a supervisor takes only files as streams", cmd.Path)
		}
	}
	return s.Scope.Start(&exec.Cmd{
		Path: cmd.Path, Args: cmd.Args, Env: cmd.Env, Dir: cmd.Dir, Err: cmd.Err, SysProcAttr: inOwnGroup(cmd.SysProcAttr),
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr, ExtraFiles: cmd.ExtraFiles,
	})
}

func (s *localSlot) Kill(selection scope.Selection) (walk.Outcome, error) {
	outcome, err := s.Scope.Kill(selection)
	if selection != scope.WholeTree || err != nil || len(outcome.Survivors) > 0 {
		return outcome, err
	}
	// The roots have exited, but the goroutines that wait for them may not have
	// noticed yet.
	if !kernel.Poll(time.Now().Add(scope.KillTimeout), s.ResetIfIdle) {
		err = s.Close()
	}
	return outcome, err
}

func (s *localSlot) Alive() bool { return !s.closed.Load() }

func (s *localSlot) Close() error {
	s.closed.Store(true)
	return s.Scope.Close()
}
