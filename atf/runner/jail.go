package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/helper"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/runner/internal/jail"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// maxJailError is how much of jail(8)'s error message goes into a reason.
const maxJailError = 500

// createJail makes the jail that a case asks for, and reports whether the case
// may run. If not, the result says why, or the error is the runner's own.
func (e *execution) createJail(ctx context.Context, c model.Case) (ready bool, err error) {
	if c.Metadata.ExecEnv != "jail" {
		return true, nil
	}
	if err := e.slot.openJailSupervisor(); err != nil {
		return false, err
	}
	// From here on the jail may exist, however jail(8) ends.
	e.jail = jail.Name(c.Program.Path, c.Name, e.slot.dir.Path())
	child, err := e.startJailCommand(jail.CreateCommand(e.jail, c.Metadata.JailParams))
	switch {
	case errors.Is(err, killtree.ErrSupervisorDied):
		e.result.Outcome = lostOutcome(err)
		return false, nil
	case err != nil && isRunnersFault(err):
		return false, withLimitsHint(err)
	case err != nil:
		e.result.Outcome = noJailOutcome(c, err.Error())
		return false, nil
	}

	limit := e.options.limit(jail.Limit, nil)
	stop, _ := treewatch.Watch{Done: child.Done(), Interrupt: ctx.Done(), Limit: limit, HasTooMuchOutput: e.hasTooMuchOutput}.Wait(&e.runner.clock, e.runner.clock.Now())
	switch stop {
	case treewatch.Interrupt:
		e.result.Outcome, e.result.Interrupted = interruptedOutcome(), true
	case treewatch.TooMuchOutput:
		e.result.Outcome = e.tooMuchOutputOutcome()
	case treewatch.Deadline:
		e.result.Outcome = broken(fmt.Sprintf("Cannot create the jail: jail(8) had not finished after %v", limit))
	case treewatch.Exited:
		switch status, err := child.Wait(); {
		case err != nil:
			e.result.Outcome = lostOutcome(err)
		case treewatch.ExitOf(status) != model.Exit{}:
			e.result.Outcome = noJailOutcome(c, jailError(e.slot.stderr.Output(), e.jail))
		default:
			return true, nil
		}
	}
	return false, nil
}

// openJailSupervisor gives the slot a second supervisor, for jail(8). What a
// parameter such as exec.start leaves running is then there for the case to use, and
// does not count as a leak. If the runner dies, this supervisor removes the jail
// only once jail(8) has been ended, and can no longer make one.
func (s *slot) openJailSupervisor() error {
	if s.jailSupervisor.Load() != nil {
		return nil
	}
	supervisor, err := killtree.NewSupervisor(s.supervisor.Strategy(), argvOnRunnerDeath(helper.RemoveJail, s.dir)...)
	if err != nil {
		return withLimitsHint(err)
	}
	s.jailSupervisor.Store(supervisor)
	return nil
}

// startJailCommand starts jail(8) as the runner's user, even if the case runs as another.
func (e *execution) startJailCommand(argv []string) (*killtree.Child, error) {
	defer e.runner.clock.BlockPause()()
	cmd := systemCommand(argv[0], argv, e.runner.commands.inherited, e.files.WorkDir(), nil)
	cmd.Stdout, cmd.Stderr = e.slot.stderr.OS(), e.slot.stderr.OS()
	return e.slot.jailSupervisor.Load().Start(cmd)
}

// jailError returns the last line that jail(8) wrote, without the names that it starts with.
func jailError(stderr model.Output, name string) string {
	text := bytes.TrimSpace(lastBytes(stderr, math.MaxInt))
	line := string(text[bytes.LastIndexByte(text, '\n')+1:])
	line = strings.TrimPrefix(strings.TrimPrefix(line, "jail: "), name+": ")
	if line == "" {
		return "jail(8) failed, and did not say why"
	}
	return strings.ToValidUTF8(line[:min(len(line), maxJailError)], "")
}

// noJailOutcome has the verdict that kyua gives: the same as for a program that
// exits 1 at once.
func noJailOutcome(c model.Case, cause string) model.Outcome {
	evidence := protocol.Evidence{Ending: protocol.Ending{Exit: model.Exit{Code: 1}}, Stdout: strings.NewReader("")}
	return model.Outcome{Verdict: protocol.Judge(c, evidence).Verdict, Reason: "Cannot create the jail: " + cause}
}

// removeJail must follow the end of the case's tree: removing a jail kills its
// processes without telling which they were.
func (e *execution) removeJail() {
	if e.jail == "" {
		return
	}
	report, err := e.slot.jailSupervisor.Load().Kill()
	e.warn("the processes of jail(8) may not all be gone", err)
	e.result.Survivors = treewatch.Merge(e.result.Survivors, treewatch.DescribeSurvivors(report.Survivors))
	if err := jail.Remove(e.jail); err != nil {
		e.result.Warnings = append(e.result.Warnings, err.Error())
	}
}

// closeJails tries again to remove any jail that its case could not remove.
func (s *slot) closeJails() error {
	supervisor := s.jailSupervisor.Load()
	if supervisor == nil {
		return nil
	}
	return errors.Join(jail.RemoveOfSlot(s.dir.Path()), supervisor.Close())
}
