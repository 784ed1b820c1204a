package runner

import (
	"errors"
	"fmt"
	"os/exec"
	"sync/atomic"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/runner/internal/capture"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// A slot is what one job keeps from case to case.
type slot struct {
	number int
	clock  *treewatch.Clock
	dir    *scratch.Slot
	// supervisor is nil while another slot's case needs the machine to itself. It is set
	// under the runner's lock.
	supervisor *killtree.Supervisor
	// jailSupervisor is nil until a case needs a jail. A pause reads it from
	// another goroutine.
	jailSupervisor atomic.Pointer[killtree.Supervisor]
	// stdout and stderr are nil until a case needs them.
	stdout, stderr *capture.File
	// hasLimits says that the supervisor may still hold its trees to an earlier case's limits.
	hasLimits bool
	// pipe is nil unless it feeds stdout.
	pipe *capture.Pipe
}

// openSupervisor gives the slot a supervisor, unless it has one.
func (s *slot) openSupervisor(strategy killtree.Strategy) (err error) {
	if s.supervisor != nil {
		return nil
	}
	if s.supervisor, err = (killtree.Options{Expendable: true}).NewSupervisor(strategy, argvOnRunnerDeath(helper.RemoveSlot, s.dir)...); err != nil {
		return withLimitsHint(err)
	}
	return nil
}

// dropLimitsUnless lifts an earlier case's limits, unless next has limits that will replace them.
func (s *slot) dropLimitsUnless(next killtree.Limits) {
	hadLimits := s.hasLimits
	if s.hasLimits = next != (killtree.Limits{}); hadLimits && !s.hasLimits {
		s.supervisor.SetLimits(next)
	}
}

// prepare readies the slot for one case, or one listing, by that user. No other
// user can enter a private work directory.
func (s *slot) prepare(user *account.Account, isPrivate bool) (*scratch.Case, error) {
	if err := s.openOutput(user); err != nil {
		return nil, err
	}
	if isPrivate {
		return s.dir.NewPrivateCase(user)
	}
	return s.dir.NewCase(user)
}

func (s *slot) openOutput(user *account.Account) error {
	for _, stream := range []**capture.File{&s.stdout, &s.stderr} {
		if *stream != nil && user == nil {
			continue
		}
		(*stream).Close()
		var err error
		if *stream, err = capture.New(s.dir.Path(), user); err != nil {
			return scratch.Explain(err)
		}
	}
	return nil
}

// releaseOutput keeps the output files for the next case only if nothing is in
// them and nothing can still write to them. Most cases are silent, and two new
// files are a tenth of the cost of a short one.
func (s *slot) releaseOutput(noWriters bool) {
	s.pipe.Close()
	s.pipe = nil
	noWriters = noWriters && s.supervisor.Strategy()&(killtree.Reaper|killtree.Job) != 0
	for _, stream := range []**capture.File{&s.stdout, &s.stderr} {
		if !noWriters || !(*stream).IsUnused() {
			(*stream).Close()
			*stream = nil
		}
	}
}

// outputSize returns a function that tells how much the present case has printed. It
// may be called from any goroutine, even after the slot has gone on to another case.
func (s *slot) outputSize() func() int64 {
	stdout, stderr := s.stdout, s.stderr
	return func() int64 { return stdout.Size() + stderr.Size() }
}

// start starts a command of the case with its output captured.
func (s *slot) start(cmd *exec.Cmd, onePipe bool) (child *killtree.Child, err error) {
	defer s.clock.BlockPause()()
	cmd.Stdout, cmd.Stderr = s.stdout.OS(), s.stderr.OS()
	if onePipe {
		if s.pipe, err = s.stdout.Pipe(); err != nil {
			return nil, err
		}
		defer s.pipe.Writer.Close()
		cmd.Stdout, cmd.Stderr = s.pipe.Writer, s.pipe.Writer
	}
	return s.supervisor.Start(cmd)
}

func (s *slot) close() error {
	s.stdout.Close()
	s.stderr.Close()
	if s.supervisor == nil {
		return s.closeJails()
	}
	return errors.Join(s.supervisor.Close(), s.closeJails())
}

// isRunnersFault reports whether a failure to start is not the program's fault.
// Going on would then only break every other case as well.
func isRunnersFault(startErr error) bool {
	errno, ok := errors.AsType[syscall.Errno](startErr)
	return !ok || isOutOfResources(errno)
}

func withLimitsHint(err error) error {
	return fmt.Errorf("%w (%s)", err, limitsHint)
}
