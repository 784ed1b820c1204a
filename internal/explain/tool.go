package explain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

const (
	// toolLimit is for one run of a debugger or of the user's command.
	toolLimit = 10 * time.Second
	// A tool is ended once it has written toolOutputLimit bytes, and the first
	// toolOutputKept are kept.
	toolOutputLimit = 16 << 20
	toolOutputKept  = 32 << 10
)

// Tools runs debuggers and the like. Each gets a supervisor of its own, so that it is
// not part of the tree that it looks at, and does not outlive it.
type Tools struct {
	Strategy killtree.Strategy
	Clock    *treewatch.Clock
	// Scale, if not nil, lengthens a time limit for a slow machine.
	Scale func(time.Duration) time.Duration
}

func (t Tools) scale(limit time.Duration) time.Duration {
	if t.Scale == nil {
		return limit
	}
	return t.Scale(limit)
}

// Run returns what cmd printed, or why it printed nothing. The error tells only of
// processes that may have survived.
func (t Tools) Run(ctx context.Context, cmd *exec.Cmd) (string, error) {
	return t.run(ctx, cmd, toolOutputKept)
}

func (t Tools) run(ctx context.Context, cmd *exec.Cmd, kept int) (string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return fmt.Sprintf("[%v]\n", err), nil
	}
	defer reader.Close()
	defer writer.Close()
	supervisor, err := killtree.NewSupervisor(t.Strategy)
	if err != nil {
		return fmt.Sprintf("[%v]\n", err), nil
	}
	ctx, stopTool := context.WithCancel(ctx)
	defer stopTool()
	printed := make(chan []byte, 1)
	go func() {
		head, _ := io.ReadAll(io.LimitReader(reader, int64(kept)+1)) // what could be read is all there is to show
		if _, err := io.CopyN(io.Discard, reader, toolOutputLimit); err == nil {
			stopTool()
		}
		printed <- head
	}()

	cmd.Stdout, cmd.Stderr = writer, writer
	child, startErr := supervisor.Start(cmd)
	stop := treewatch.Exited
	if startErr == nil {
		stop, _ = treewatch.Watch{Done: child.Done(), Interrupt: ctx.Done(), Limit: t.scale(toolLimit)}.Wait(t.Clock, t.Clock.Now())
	}
	if err = supervisor.Close(); err != nil {
		err = fmt.Errorf("a debugger's processes may have survived: %w", err)
	}
	if startErr != nil {
		return fmt.Sprintf("[%v]\n", startErr), err
	}
	writer.Close()
	// A process that escaped may hold the pipe open.
	defer time.AfterFunc(time.Second, func() { reader.Close() }).Stop()
	return toolText(<-printed, kept, stop), err
}

func toolText(printed []byte, kept int, stop treewatch.StopReason) string {
	text := string(printed[:min(len(printed), kept)])
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	switch {
	case stop != treewatch.Exited:
		return text + "[ended before it had finished]\n"
	case len(printed) > kept:
		return text + "[the rest is left out]\n"
	}
	return text
}
