package killtree

import (
	"errors"
	"os/exec"
	"sync"
)

// Run runs cmd, in place of cmd.Run, and ends all that it started. It is [Start] under
// [Auto], then [Tree.Wait]. On Unix, a program that has not called [Init] can lose a daemon.
//
// The tree is ended by the first of two events, and the other then changes nothing.
//
//   - The command exits. What it left behind is ended. The error is nil or an
//     [*exec.ExitError], even if the context ends during a grace period.
//   - The context of [exec.CommandContext] ends. The command is ended with the rest. As in
//     os/exec, the error is an ExitError such as "signal: killed", or the context's error
//     if the command answered SIGTERM by exiting with 0. If the context had ended before
//     the call, nothing is started and the error is the context's.
//
// Run replaces cmd.Cancel, even the caller's own; to send SIGTERM first, set
// [Options.Grace]. If the caller has set Cancel to nil, the context does not end the tree.
//
// Once the tree is gone, Run waits until its output has reached cmd.Stdout and
// cmd.Stderr, and for a Read of cmd.Stdin that is under way. A process that was left
// behind does not delay that, so cmd.WaitDelay is not needed. There are two exceptions.
//
//   - A process could not be killed. After a few seconds the error names it, in place of
//     any other, and what it prints may go on reaching cmd.Stdout and cmd.Stderr.
//   - The strategy is neither [Reaper] nor [Job], and a writer is not a file. Then the output
//     has cmd.WaitDelay, or one second if that is zero, to reach it. If an escaped process
//     holds the pipe for longer, or the writer is that slow, the rest is lost and a command
//     that succeeded gives [exec.ErrWaitDelay].
func Run(cmd *exec.Cmd) error { return Options{}.Run(cmd) }

// Run is [Run] with these options.
func (o Options) Run(cmd *exec.Cmd) error {
	tree, err := o.Start(cmd, Auto)
	if err != nil {
		return err
	}
	return tree.Wait()
}

// Output is [Run] in place of cmd.Output. It returns what the tree wrote to its standard
// output, even with an error. If cmd.Stderr is nil, an [*exec.ExitError] holds the last
// 64 KiB of the standard error.
func Output(cmd *exec.Cmd) ([]byte, error) { return Options{}.Output(cmd) }

// Output is [Output] with these options.
func (o Options) Output(cmd *exec.Cmd) ([]byte, error) {
	if cmd.Stdout != nil {
		return nil, errors.New("cannot take the command's output: its Stdout is already set")
	}
	stdout, stderr := &capture{}, &capture{limit: 64 << 10}
	if cmd.Stdout = stdout; cmd.Stderr == nil {
		cmd.Stderr = stderr
	}
	err := o.Run(cmd)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		exit.Stderr = stderr.take()
	}
	return stdout.take(), err
}

// A capture collects output. It has a lock because a survivor may write after Run has returned.
type capture struct {
	// limit, if not 0, is how many of the last bytes are kept.
	limit int

	mu    sync.Mutex
	data  []byte
	taken bool
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.taken {
		c.data = append(c.data, data...)
	}
	if c.limit > 0 && len(c.data) > c.limit {
		c.data = c.data[len(c.data)-c.limit:]
	}
	return len(data), nil
}

// take returns the output so far. Any more is dropped.
func (c *capture) take() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = true
	return c.data
}
