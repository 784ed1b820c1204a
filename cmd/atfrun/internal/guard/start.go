package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/shebang"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// The statuses of GNU timeout.
const (
	TimedOut exit.Status = 124 + iota
	Failed
	CannotRun
	NotFound
)

// A StartError says why a command never ran, where the fault is the command's.
type StartError struct {
	Name  string
	Cause error
	// file is the one that was found and then refused, or "".
	file string
}

func (e *StartError) Unwrap() error { return e.Cause }

// Status returns [NotFound] or [CannotRun].
func (e *StartError) Status() exit.Status {
	if errors.Is(e.Cause, fs.ErrNotExist) || errors.Is(e.Cause, exec.ErrNotFound) {
		return NotFound
	}
	return CannotRun
}

func (e *StartError) Error() string {
	switch {
	case e.Status() == CannotRun:
		return fmt.Sprintf("%s cannot be run: %v", e.Name, e.Cause)
	case e.file != "":
		line, _ := shebang.Read(e.file) // if it cannot be read, the general advice stands
		return e.Name + ": its interpreter was not found; " + cmp.Or(line.Defect(), "check its #! line")
	}
	return e.Name + ": not found"
}

// A Command has been started. The caller must end it with [Command.End].
type Command struct {
	*killtree.Tree
	cmd *exec.Cmd
}

// Start finds and starts a command as [Run] does, for a caller that has its own rules
// for limits and signals.
func Start(argv []string, strategy killtree.Strategy) (Command, error) {
	return start(argv, &outputs{stdout: os.Stdout, stderr: os.Stderr}, inheritedFiles(), killtree.Options{}, strategy)
}

func start(argv []string, output *outputs, files []*os.File, options killtree.Options, strategy killtree.Strategy) (c Command, err error) {
	killtree.AdoptOrphans()
	err = search(argv, func(cmd *exec.Cmd) (err error) {
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdin, output.stdout, output.stderr, files
		c.cmd = cmd
		c.Tree, err = options.Start(cmd, strategy)
		switch failure, ok := errors.AsType[*fs.PathError](err); {
		case !ok || failure.Path != cmd.Path:
			return err // it started, or the fault is not the command's
		case errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM):
			return fmt.Errorf("cannot start %s: %w", argv[0], failure.Err)
		default:
			return &StartError{Name: argv[0], Cause: failure.Err, file: cmd.Path}
		}
	})
	if errors.Is(err, syscall.EAGAIN) {
		err = fmt.Errorf("%w (if processes ran out, raise ulimit -u or the cgroup's pids.max)", err)
	}
	return c, err
}

// SignalBehind returns the signal that explains an error of [Start], or 0. One that is sent
// to our group, as by Ctrl-C, ends a supervisor that is still starting. We may learn of
// that before our own copy is in received.
func SignalBehind(err error, received <-chan os.Signal) syscall.Signal {
	if _, ok := errors.AsType[*StartError](err); ok {
		return 0
	}
	for late := time.After(250 * time.Millisecond); ; {
		select {
		case <-late:
			return 0
		case sig := <-received:
			if asksToStop(sig) {
				return sig.(syscall.Signal)
			}
		}
	}
}

func asksToStop(sig os.Signal) bool {
	return sig == syscall.SIGQUIT || slices.Contains(signals.Interrupts(), sig)
}

func (c Command) hasExited() bool {
	select {
	case <-c.Done():
		return true
	default:
		return false
	}
}

// End ends the tree, and returns the Exit and the EndReport of an [Outcome].
func (c Command) End(options treewatch.EndOptions) (Outcome, error) {
	return c.end(context.Background(), &treewatch.Clock{}, options, false)
}

// end, if it is to hurry, does not wait long for the reader of the command's output.
// Cancelling ctx ends the grace period.
func (c Command) end(ctx context.Context, clock *treewatch.Clock, options treewatch.EndOptions, hurry bool) (outcome Outcome, err error) {
	outcome.EndReport, err = treewatch.End(ctx, c.Tree, clock, options)
	if outcome.Survivors.Count() > 0 {
		err = nil // the list of survivors already reports this
	}
	if hurry {
		outlet.Hurry()
	}
	if slices.ContainsFunc(outcome.Survivors.Processes, func(p model.Process) bool { return p.PID == c.PID() }) {
		return outcome, err
	}
	if waitErr := c.Wait(); c.cmd.ProcessState == nil {
		return outcome, errors.Join(err, waitErr)
	}
	outcome.Exit = new(treewatch.ExitOf(c.cmd.ProcessState.Sys().(syscall.WaitStatus)))
	return outcome, err
}
