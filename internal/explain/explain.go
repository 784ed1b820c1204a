// Package explain says what a process tree was doing when it had to be ended. It is
// shared by "atfrun test" and "atfrun exec".
package explain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/internal/waits"
	"github.com/atfrun/atfrun/proclist"
)

// hurriedLimit is for the whole explanation when the runner itself has been told to
// stop. CI systems follow their SIGTERM with SIGKILL after a few seconds.
const hurriedLimit = 2 * time.Second

// A Tree is a killtree.Tree or a killtree.Supervisor.
type Tree interface {
	Processes() ([]proclist.Process, error)
	Pause() error
}

// Options say what to find out about a tree.
type Options struct {
	Tools Tools
	// OnTimeout is the user's command, to run for each process.
	OnTimeout []string
	// HasAlarm says that the command will soon end itself, so it is paused before OnTimeout runs.
	HasAlarm bool
	// NoStacks leaves out where each process was.
	NoStacks bool
	// OpenCheckFile, if not nil, opens the file that has an atf-check's "stdout" or
	// "stderr". See [NeedsCheckFiles].
	OpenCheckFile func(pid int, stream string) (*os.File, error)
	// Doomed is nil unless the caller is about to kill the whole tree, with no grace period
	// and no cleanup. A process may then be ended a little sooner, to get its stacks.
	Doomed *Doomed
	// Stopping, if not nil, is closed when the runner is told to stop. An explanation
	// that has begun then has as long left as one that the stop had caused.
	Stopping <-chan struct{}
}

// Fill describes the tree in hang, whose other fields the caller has set. None of the
// tree may have been signalled yet. Cancelling ctx leaves out whatever takes time.
// It may leave the tree paused. The result is a list of warnings.
func Fill(ctx context.Context, hang *model.Hang, tree Tree, options Options) (warnings []string) {
	isHurried := hang.Cause == model.CauseInterrupt || hang.Cause == model.CauseDeadline
	if isHurried {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hurriedLimit)
		defer cancel()
	}
	ctx, cancel := hurriedBy(ctx, options.Stopping)
	defer cancel()
	processes, err := tree.Processes()
	if err != nil {
		warnings = append(warnings, fmt.Sprintf("the hung tree could not all be listed: %v", err))
	}
	limit := treewatch.DescribeLimit
	if isHurried {
		limit = hurriedLimit / 3 // so that the waits get a share
	}
	var repeats waits.Repeats
	hang.Tree, processes, repeats = treewatch.DescribeTree(processes, limit)
	waits.Explain(ctx, hang, processes, repeats, tree.Processes)
	warnings = append(warnings, inspect(ctx, tree, hang, repeats, options)...)
	return append(warnings, addStacks(ctx, tree, hang, processes, repeats, options)...)
}

// mustNotRunOn reports whether the tree would fill the machine or end itself while it is explained.
func mustNotRunOn(hang *model.Hang, options Options) bool {
	return waits.IsGrowing(hang.Cause) || options.HasAlarm
}

// hurriedBy returns a context that ends hurriedLimit after stopping is closed.
func hurriedBy(parent context.Context, stopping <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	go func() {
		select {
		case <-stopping:
			time.AfterFunc(hurriedLimit, cancel)
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

// CauseOf returns the cause for a wait that did not end in an exit. The context is
// the one whose end interrupts the wait.
func CauseOf(ctx context.Context, stop treewatch.StopReason) model.HangCause {
	switch stop {
	case treewatch.Deadline:
		return model.CauseTimeout
	case treewatch.TooMuchOutput:
		return model.CauseOutputLimit
	case treewatch.Idle:
		return model.CauseIdle
	case treewatch.TooMuchMemory:
		return model.CauseMaxMemory
	case treewatch.TooManyProcesses:
		return model.CauseMaxProcesses
	}
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return model.CauseDeadline
	}
	return model.CauseInterrupt
}
