package runner

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/account"
	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner/internal/capture"
	"github.com/atfrun/atfrun/atf/runner/internal/scratch"
	"github.com/atfrun/atfrun/killtree"
)

// A slot is what one job keeps from case to case.
type slot struct {
	*Runner
	dir        *scratch.Slot
	supervisor *killtree.Supervisor
	// jailSupervisor is nil until a case needs a jail.
	jailSupervisor *killtree.Supervisor
	// stdout and stderr are nil until a case needs them.
	stdout, stderr *capture.File
}

func (r *Runner) openSlot(number int) (*slot, error) {
	dir, err := r.area.NewSlot(number)
	if err != nil {
		return nil, err
	}
	supervisor, err := killtree.NewSupervisor(r.strategy, afterRunnerDeath(helper.RemoveSlot, dir)...)
	if err != nil {
		return nil, withLimitsHint(err)
	}
	return &slot{Runner: r, dir: dir, supervisor: supervisor}, nil
}

// prepare readies the slot for one case, or one listing, by that user.
func (s *slot) prepare(user *account.Account) (*scratch.Case, error) {
	for _, stream := range []**capture.File{&s.stdout, &s.stderr} {
		if *stream != nil && user == nil {
			continue
		}
		(*stream).Close()
		var err error
		if *stream, err = capture.New(s.dir.Path(), user); err != nil {
			return nil, scratch.Explain(err)
		}
	}
	return s.dir.NewCase(user)
}

// releaseOutput keeps the output files for the next case only if nothing is in
// them and nothing can still write to them. Most cases are silent, and two new
// files are a tenth of the cost of a short one.
func (s *slot) releaseOutput(sealed bool) {
	sealed = sealed && s.strategy&(killtree.Reaper|killtree.Job) != 0
	for _, stream := range []**capture.File{&s.stdout, &s.stderr} {
		if !sealed || (*stream).Size() > 0 {
			(*stream).Close()
			*stream = nil
		}
	}
}

// start starts a command of the case with its output captured.
func (s *slot) start(cmd *exec.Cmd) (*killtree.Child, error) {
	defer s.clock.unpaused()()
	cmd.Stdout, cmd.Stderr = s.stdout.OS(), s.stderr.OS()
	return s.supervisor.Start(cmd)
}

func (s *slot) close() error {
	s.stdout.Close()
	s.stderr.Close()
	return errors.Join(s.supervisor.Close(), s.closeJails())
}

// ourFault reports whether a failure to start says nothing of the program, so
// that going on would only break every other case as well.
func ourFault(startErr error) bool {
	errno, ok := errors.AsType[syscall.Errno](startErr)
	return !ok || isExhaustion(errno)
}

func withLimitsHint(err error) error {
	return fmt.Errorf("%w (%s)", err, limitsRemedy)
}

func exitOf(status syscall.WaitStatus) model.Exit {
	if status.Signaled() {
		return model.Exit{Signal: int(status.Signal()), CoreDumped: status.CoreDump()}
	}
	return model.Exit{Code: status.ExitStatus()}
}
