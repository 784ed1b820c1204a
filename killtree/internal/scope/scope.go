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

	"github.com/atfrun/atfrun/internal/msys"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Scope holds the commands started in it and all that they start.
type Scope struct {
	// QuickWait is how long Start may wait for the command to exit, which is the
	// cheapest way to see a short command end. Set it before the first Start.
	QuickWait time.Duration
	// StartCommand starts each command. It too may be replaced before the first Start.
	StartCommand func(*exec.Cmd) error

	strategy Strategy
	tag      string
	host     Host

	// mu orders signals against reaping. An unreaped root keeps its pid, so
	// while it is in roots with reaped false, that number, and the group and
	// session named after it, can only be ours.
	mu         sync.Mutex
	mechanisms []mechanism
	// memberSources are the mechanisms that are asked for the tree's members: all of
	// them, or only the one that adopts orphans, since it sees everything.
	memberSources []mechanism
	roots         []*ownRoot
	// terminated holds the processes that Terminate signalled. One whose parent then
	// exited is an orphan, which a walk would not find again.
	terminated []proclist.Process
	frozen     *walk.Walk
	// afterThaw is what has been put off because the tree is frozen.
	afterThaw []func()
	// warnings have not been passed on yet.
	warnings []string
	// warningsMu guards warnings, which a wait for a root adds to without mu.
	warningsMu sync.Mutex
	closed     bool
	limits     kernel.Limits
	// account holds what TakeAccount has not returned yet.
	account kernel.Account
}

type ownRoot struct {
	*Root
	cmd    *exec.Cmd
	reaped bool
	// killedFor is why the scope killed the root unasked, if it did.
	killedFor error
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
	s := &Scope{StartCommand: (*exec.Cmd).Start, strategy: strategy, tag: tag, host: host}
	for _, r := range strategyTable {
		if !strategy.Has(r.strategy) {
			continue
		}
		m, err := r.strategy.implementation().open(s)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("strategy %s: %w", r.name, err), s.Close())
		}
		s.mechanisms = append(s.mechanisms, m)
		if r.traits&adoptsOrphans != 0 || !strategy.hasTrait(adoptsOrphans) {
			s.memberSources = append(s.memberSources, m)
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
	own := &ownRoot{Root: root, cmd: cmd}
	s.roots = append(s.roots, own)
	if !s.strategy.hasTrait(adoptsOrphans) {
		go s.awaitRoot(own)
	}
	for _, m := range s.mechanisms {
		m.rootAdded(cmd)
	}
	return root, nil
}

// StartWithRetries is Start, tried again after a failure that was the scope's own.
// An exec.Cmd can be started only once, so newCmd makes one for each try.
func (s *Scope) StartWithRetries(newCmd func() *exec.Cmd) (*Root, error) {
	const maxTries = 100
	for try := 1; ; try++ {
		root, err := s.Start(newCmd())
		if _, retry := errors.AsType[retryError](err); !retry || try == maxTries {
			return root, err
		}
	}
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
	if err := msys.Prepare(cmd); err != nil {
		return err
	}
	for _, m := range s.mechanisms {
		defer m.finishStart()
		if err := m.beforeStart(cmd); err != nil {
			return err
		}
	}
	if err := s.StartCommand(cmd); err != nil {
		if slices.ContainsFunc(s.mechanisms, func(m mechanism) bool { return m.mayRetry(err) }) {
			return retryError{err}
		}
		return explainStartError(cmd.Dir, err)
	}
	for _, m := range s.mechanisms {
		if err := m.afterStart(cmd); err != nil {
			_ = cmd.Process.Kill() // it has not run, so it has no children
			_, _ = cmd.Process.Wait()
			return err
		}
	}
	return nil
}

// A retryError is a failure to start whose cause the scope has removed, so that a
// new exec.Cmd for the same command may start.
type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// explainStartError distinguishes a directory that cannot be entered from a
// program that cannot be run. Package os does so only for a missing directory, and
// only with no SysProcAttr.
func explainStartError(dir string, startErr error) error {
	if dir != "" {
		_, err := os.Stat(dir + string(os.PathSeparator) + ".")
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return &fs.PathError{Op: "chdir", Path: dir, Err: pathErr.Err}
		}
	}
	return startErr
}

// Signal implements [Controller].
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
	if slices.ContainsFunc(s.roots, func(r *ownRoot) bool { return !r.Exited() }) || s.mayHaveMembers() {
		return false
	}
	if !s.strategy.hasTrait(adoptsOrphans) {
		if left, err := s.members(WholeTree); err != nil || len(left) > 0 {
			return false
		}
	}
	s.thaw()
	for _, r := range s.roots {
		if !r.reaped {
			if _ = r.cmd.Wait(); r.cmd.ProcessState != nil { // its status is known already
				s.account.Add(kernel.AccountOf(r.cmd.ProcessState))
			}
		}
	}
	s.updateAccount()
	s.warn(s.takeWarnings()...)
	for _, m := range s.mechanisms {
		m.reset()
	}
	s.roots, s.terminated = nil, nil
	return true
}

// warn drops a warning that is waiting already.
func (s *Scope) warn(warnings ...string) {
	s.warningsMu.Lock()
	defer s.warningsMu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(s.warnings, warning) {
			s.warnings = append(s.warnings, warning)
		}
	}
}

// TakeWarnings returns the warnings that no Kill has returned. A tree that ends
// by itself needs no Kill, and may have had some.
func (s *Scope) TakeWarnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.takeWarnings()
}

func (s *Scope) takeWarnings() []string {
	s.warningsMu.Lock()
	defer s.warningsMu.Unlock()
	warnings := s.warnings
	for _, m := range s.memberSources {
		warnings = append(warnings, m.takeWarnings()...)
	}
	s.warnings = nil
	return warnings
}

// Close implements [Controller].
func (s *Scope) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thaw()
	s.updateAccount()
	var err error
	for _, m := range s.mechanisms {
		err = errors.Join(err, m.close())
	}
	s.mechanisms, s.memberSources, s.roots, s.terminated, s.closed = nil, nil, nil, nil, true
	return err
}
