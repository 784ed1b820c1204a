package scope

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Scope holds the commands started in it and all that they start.
type Scope struct {
	// Linger is how long Start may wait for the command to exit, which is the
	// cheapest way to see a short one's end. Set it before the first.
	Linger time.Duration

	strategy Strategy
	tag      string
	host     Host

	// mu orders signals against reaping. An unreaped root keeps its pid, so
	// while it is in roots with reaped false, that number, and the group and
	// session named after it, can only be ours.
	mu         sync.Mutex
	mechanisms []mechanism
	// consulted are the mechanisms that are asked what is in the tree: all of
	// them, unless one adopts and so sees everything.
	consulted []mechanism
	roots     []*ownRoot
	// asked were told to terminate. One whose parent obeyed is an orphan now,
	// and a walk would not find it again.
	asked  []proclist.Process
	frozen *walk.Walk
	// warnings have been taken from the mechanisms, and not yet passed on.
	warnings []string
	closed   bool
}

type ownRoot struct {
	*Root
	cmd    *exec.Cmd
	reaped bool
}

// NewTag returns a name for a scope that no other has.
func NewTag() string { return strconv.FormatUint(rand.Uint64(), 36) }

// A Host is the kind of process that a scope is kept in.
type Host uint8

// Only in a supervisor may a scope change the state of its whole process.
const (
	InOwner Host = iota
	InSupervisor
)

// New returns an empty scope. The tag names its cgroup and its marks. With
// [Reaper], the scope takes over all the children of this process.
func New(strategy Strategy, tag string, host Host) (*Scope, error) {
	s := &Scope{strategy: strategy, tag: tag, host: host}
	for _, r := range table {
		if !strategy.Has(r.strategy) {
			continue
		}
		m, err := r.strategy.implementation().open(s)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("strategy %s: %w", r.name, err), s.Close())
		}
		s.mechanisms = append(s.mechanisms, m)
		if r.traits&adopts != 0 || !strategy.hasTrait(adopts) {
			s.consulted = append(s.consulted, m)
		}
	}
	return s, nil
}

// Start starts cmd in the scope. The caller may wait for cmd only after Close.
func (s *Scope) Start(cmd *exec.Cmd) (*Root, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, os.ErrClosed
	}
	s.thaw()
	if err := s.launch(cmd); err != nil {
		return nil, err
	}
	id := proclist.ID{PID: cmd.Process.Pid}
	if p, err := proclist.Find(id.PID); err == nil {
		id = p.ID
	}
	root := NewRoot(id)
	s.roots = append(s.roots, &ownRoot{Root: root, cmd: cmd})
	if !s.strategy.hasTrait(adopts) {
		go func() { root.Finish(kernel.AwaitExit(id.PID)) }()
	}
	for _, m := range s.mechanisms {
		m.follow(cmd)
	}
	return root, nil
}

func (s *Scope) launch(cmd *exec.Cmd) error {
	// The caller's values may be shared with other commands.
	defer func(attr *syscall.SysProcAttr, env []string) { cmd.SysProcAttr, cmd.Env = attr, env }(cmd.SysProcAttr, cmd.Env)
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	if cmd.SysProcAttr, cmd.Env = &attr, slices.Clip(cmd.Env); cmd.Env == nil {
		cmd.Env = cmd.Environ()
	}
	for _, m := range s.mechanisms {
		if err := m.prepare(cmd); err != nil {
			return err
		}
	}
	if err := cmd.Start(); err != nil {
		return blameDir(cmd.Dir, err)
	}
	for _, m := range s.mechanisms {
		if err := m.admit(cmd); err != nil {
			_ = cmd.Process.Kill() // it has not run, so it has no children
			_, _ = cmd.Process.Wait()
			return err
		}
	}
	return nil
}

// blameDir tells a directory that cannot be entered from a program that cannot
// be run. Package os does so only for a missing one, and with no SysProcAttr.
func blameDir(dir string, startErr error) error {
	if dir != "" {
		_, err := os.Stat(dir + string(os.PathSeparator) + ".")
		if refusal, ok := errors.AsType[*fs.PathError](err); ok {
			return &fs.PathError{Op: "chdir", Path: dir, Err: refusal.Err}
		}
	}
	return startErr
}

// Signal implements [Keeper].
func (s *Scope) Signal(root int, signal os.Signal) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.root(root); r != nil && !r.reaped && !r.Exited() {
		return r.cmd.Process.Signal(signal)
	}
	return os.ErrProcessDone
}

func (s *Scope) root(pid int) *ownRoot {
	for _, r := range slices.Backward(s.roots) {
		if r.PID == pid {
			return r
		}
	}
	return nil
}

// ResetIfIdle reports whether every root has exited and nothing else is left.
// If so it reaps the roots, and the scope is as new.
func (s *Scope) ResetIfIdle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.roots, func(r *ownRoot) bool { return !r.Exited() }) || s.mayHold() {
		return false
	}
	if !s.strategy.hasTrait(adopts) {
		if left, err := s.members(Whole); err != nil || len(left) > 0 {
			return false
		}
	}
	s.thaw()
	for _, r := range s.roots {
		if !r.reaped {
			_ = r.cmd.Wait() // its status is known already
		}
	}
	s.warnings = s.takeWarnings()
	for _, m := range s.mechanisms {
		m.reset()
	}
	s.roots, s.asked = nil, nil
	return true
}

// TakeWarnings returns the warnings that no Kill has returned. A tree that ends
// by itself needs no Kill, and may have had some.
func (s *Scope) TakeWarnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.takeWarnings()
}

func (s *Scope) takeWarnings() []string {
	warnings := s.warnings
	for _, m := range s.consulted {
		warnings = append(warnings, m.takeWarnings()...)
	}
	s.warnings = nil
	return warnings
}

// Close implements [Keeper].
func (s *Scope) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thaw()
	var err error
	for _, m := range s.mechanisms {
		err = errors.Join(err, m.close())
	}
	s.mechanisms, s.consulted, s.roots, s.asked, s.closed = nil, nil, nil, nil, true
	return err
}
