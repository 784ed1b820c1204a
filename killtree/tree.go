package killtree

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/scope"
	"github.com/atfrun/atfrun/killtree/internal/supervisor"
	"github.com/atfrun/atfrun/killtree/internal/walk"
	"github.com/atfrun/atfrun/proclist"
)

// A Tree is a command and all that it has started. Its methods are safe for
// concurrent use.
type Tree struct {
	cmd        *exec.Cmd
	options    Options
	strategy   Strategy
	controller scope.Controller
	root       *scope.Root
	meter      meter
	// stopRelays gives EOF to the readers of pipes that an escaped process may hold.
	stopRelays func()

	// mu makes one step of killing the tree and closing its controller.
	mu sync.Mutex
	// ended is closed after that step. From then on endErr holds what went wrong.
	ended  chan struct{}
	endErr error
	report Report
	// asked holds the processes that were sent SIGTERM when the grace period began.
	asked []proclist.Process
	argv  argvRecord

	endOnce, reportOnce sync.Once
	wait                func() error
}

// Start starts cmd under the strategy, in place of cmd.Start. The caller must
// then call [Tree.Wait] or [Tree.Close], in place of cmd.Wait. [Run] does both, and
// tells what happens in each order of events.
//
// If cmd has a context, Start replaces cmd.Cancel, even the caller's own, so that the
// context's end kills the whole tree. To send SIGTERM first, set [Options.Grace].
//
// The end of the tree also ends the output of [exec.Cmd.StdoutPipe] and
// StderrPipe, though a descendant that escaped holds them. Under [Reaper] and
// [Job], which nothing escapes, a [Survivor] can still keep them open.
//
// The command's exit does not end the tree until Wait is called. So a caller that
// first reads a pipe or a pty to its end waits for whatever the command left holding
// it. If the context ends that wait, Wait returns the context's error for a command
// that succeeded. [Options.KillOnExit] avoids both.
//
// The command stays in the caller's session, and but for [Group] in its process
// group too, so that the terminal and its signals reach it as before. [Auto]
// leaves Group out when there is a terminal.
//
// On Windows an MSYS or Cygwin program, such as Git's sh, gets cmd.Args as they are
// written. Under cmd.Start it would expand patterns and drop backslashes in them.
//
// After [Init], cmd.Process is a supervisor that stands in for the command: it
// passes on signals and ends as the command did. [Tree.PID] is the command's own.
func Start(cmd *exec.Cmd, strategy Strategy) (*Tree, error) { return Options{}.Start(cmd, strategy) }

// Start is [Start] with these options.
func (o Options) Start(cmd *exec.Cmd, strategy Strategy) (*Tree, error) {
	// Whether Auto adds a cgroup to the reaper takes a trial. Nothing depends on that
	// until the supervisor is up, so it is made meanwhile.
	mayAddCgroup := strategy == Auto && Reaper.Check() == nil
	if mayAddCgroup {
		strategy = Reaper
	}
	resolved, err := o.resolve(strategy)
	if err != nil {
		return nil, err
	}
	if strategy == Auto && resolved&Group != 0 && hasTerminal() {
		resolved &^= Group
	}
	t := &Tree{cmd: cmd, options: o, strategy: resolved, ended: make(chan struct{}), stopRelays: func() {}}
	t.wait = sync.OnceValue(cmd.Wait)

	// The context may end before Start returns; the lock makes Cancel wait.
	t.mu.Lock()
	defer t.mu.Unlock()
	if cmd.Cancel != nil {
		cmd.Cancel = t.cancel
	}
	if !scope.Strategy(resolved).Inescapable() {
		restore, err := t.relayPipes()
		if err != nil {
			return nil, err
		}
		defer restore()
		if cmd.WaitDelay == 0 {
			cmd.WaitDelay = time.Second // for the pipes that cmd makes itself
		}
	}
	if o.KillOnExit {
		release := holdTerminals(cmd)
		go func() {
			<-t.ended
			release()
		}()
	}
	finalStrategy := func() scope.Strategy {
		if mayAddCgroup {
			t.strategy = Strategy(scope.Strongest(nil))
		}
		return scope.Strategy(t.strategy)
	}
	if t.controller, t.root, err = o.startTree(cmd, finalStrategy); err != nil {
		close(t.ended)
		return nil, err
	}
	t.meter.adoptsOrphans = resolved&Reaper != 0
	t.meter.addRoot(t.root)
	if o.KillOnExit {
		go func() {
			t.awaitExit()
			t.end()
		}()
	}
	return t, nil
}

// startUnsupervised starts cmd with no supervisor.
func startUnsupervised(cmd *exec.Cmd, strategy scope.Strategy) (scope.Controller, *scope.Root, error) {
	s, err := scope.New(strategy, scope.NewTag(), scope.InOwner)
	if err != nil {
		return nil, nil, err
	}
	root, err := s.Start(cmd)
	if err != nil {
		_ = s.Close() // err says more
		return nil, nil, err
	}
	return s, root, nil
}

// PID returns the command's process id.
func (t *Tree) PID() int { return t.root.PID }

// Strategy returns the strategy in force, which is never [Auto].
func (t *Tree) Strategy() Strategy { return t.strategy }

// Done is closed when the command itself has exited. What it started runs on
// until Wait, Kill or Close, unless [Options.KillOnExit] is set.
func (t *Tree) Done() <-chan struct{} { return t.root.Done() }

// Processes returns the live processes that the strategy can see, parents first.
func (t *Tree) Processes() ([]proclist.Process, error) { return t.controller.Members(scope.WholeTree) }

// Leftovers returns what the command has left behind, once it is Done. It gives
// processes that are already exiting 100 ms to finish, more on a busy machine. It
// freezes the rest, so that the caller can inspect them before they are killed.
func (t *Tree) Leftovers() ([]proclist.Process, error) { return leftovers(t.controller) }

// Pause stops every process of the tree until Resume, Terminate or Kill.
func (t *Tree) Pause() error {
	_, err := t.controller.Freeze()
	return err
}

// Resume continues the processes that Pause or Leftovers stopped.
func (t *Tree) Resume() error { return t.controller.Thaw() }

// Signal signals the command alone. After its exit the error is [os.ErrProcessDone].
func (t *Tree) Signal(signal os.Signal) error { return t.controller.Signal(t.root.PID, signal) }

// Terminate sends every process SIGTERM and SIGCONT, and waits until all are
// gone or ctx is done, when it returns ctx's error. It guarantees nothing, so
// follow it with Kill.
//
// On Windows it sends Ctrl-Break to the command's process group, if it has one, as it does
// with [Options.Grace]. That reaches only the members that share the caller's console.
func (t *Tree) Terminate(ctx context.Context) error {
	return terminate(ctx, t.controller, scope.WholeTree)
}

// Kill ends the tree at once, even during a grace period. It returns once the tree is
// seen to be gone, or after a few seconds with the survivors. An error means that
// there may be more of those than the report names.
//
// If the tree has been ended already, as by its context, Kill signals nothing, and
// repeats only what survived or escaped, the warnings and the usage. [Options.OnEnd] gets the
// whole report, whatever ended the tree.
func (t *Tree) Kill() (Report, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hasEnded() {
		return Report{Survivors: t.report.Survivors, Escaped: t.report.Escaped, Warnings: t.report.Warnings, Usage: t.report.Usage}, nil
	}
	if t.options.OnEnd != nil {
		frozen, _ := t.controller.Freeze() // the kill meets the same error
		t.argv.read(frozen)
	}
	report, err := timeKill(func() (walk.Outcome, error) { return t.controller.Kill(scope.WholeTree) })
	if closeErr := t.controller.Close(); len(report.Survivors) == 0 {
		err = errors.Join(err, closeErr) // with survivors it only repeats them
	}
	t.stopRelays()
	report.Usage = t.meter.finish(t.controller, report.Killed)
	report.addEnded(t.asked)
	report.Argv = t.argv.of(report)
	t.report, t.endErr = report, errors.Join(err, report.err())
	close(t.ended)
	return report, err
}

func (t *Tree) hasEnded() bool {
	select {
	case <-t.ended:
		return true
	default:
		return false
	}
}

// end ends the tree as the options say. It reports whether this call was the one to do
// so, and found something to end. Every call returns only once the tree has ended.
func (t *Tree) end() (interrupted bool) {
	t.endOnce.Do(func() {
		if t.options.Grace > 0 && t.beginGrace() {
			interrupted = true
			ctx, cancel := context.WithTimeout(context.Background(), t.options.Grace)
			defer cancel()
			_ = t.Terminate(ctx) // the kill reports whatever is left
		}
		report, _ := t.Kill() // its error is kept in endErr
		interrupted = interrupted || len(report.Killed) > 0
	})
	return interrupted
}

// beginGrace records the processes, since the kill will not see those that obey
// SIGTERM. It reports whether there are any.
func (t *Tree) beginGrace() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hasEnded() {
		return false
	}
	t.asked, _ = t.Processes() // the kill meets the same error
	if t.options.OnEnd != nil {
		t.argv.read(t.asked)
	}
	return len(t.asked) > 0
}

// cancel is the command's Cancel. It must outlast the grace period, since cmd.WaitDelay
// runs from its return, and ends in a SIGKILL for the supervisor.
func (t *Tree) cancel() error {
	if interrupted := t.end(); t.endErr != nil || interrupted {
		return t.endErr
	}
	return os.ErrProcessDone
}

func (t *Tree) awaitExit() {
	select {
	case <-t.root.Done():
	case <-t.ended:
	}
}

// Wait waits for the command to exit, ends what it left behind, and returns as
// cmd.Wait does. If anything survives, that is the error instead. Later calls
// return the same.
func (t *Tree) Wait() error {
	t.awaitExit()
	if err := t.Close(); err != nil {
		return err
	}
	return t.wait()
}

// Close ends the tree and releases the command. Its error tells only of
// processes that may have survived, never of the exit status. It is safe to
// defer, to call twice, and to call after Wait.
//
// Like cmd.Wait it closes the command's pipes, and it waits for a Read of
// cmd.Stdin or a Write to cmd.Stdout that is under way.
func (t *Tree) Close() error {
	t.end()
	if len(t.report.Survivors) > 0 || errors.Is(t.endErr, supervisor.ErrUnreaped) {
		// A survivor may be the root, or hold a pipe, for ever.
		go t.wait() //nolint:errcheck // no caller needs the result
	} else {
		_ = t.wait() // the exit status is for Wait to tell
	}
	if t.options.OnEnd != nil {
		t.reportOnce.Do(func() { t.options.OnEnd(t.report) })
	}
	return t.endErr
}
