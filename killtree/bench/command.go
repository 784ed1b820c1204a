package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

const (
	// steadyFor is how long a command's tree must keep its size to count as grown.
	steadyFor = 200 * time.Millisecond
	// steadyLimit is when a tree whose size keeps changing counts as grown anyway.
	steadyLimit = 5 * time.Second
	// commandGrace lets a command's handlers for SIGTERM finish.
	commandGrace = 500 * time.Millisecond
)

// A commandTarget is the user's command. Unlike a shape it cannot report that it is
// alive. The end of a pipe that it inherits shows when it is gone, and the sweeper
// counts its survivors, including any that closed the pipe.
type commandTarget struct {
	sweeper *sweeper
	cmd     *exec.Cmd
	r, w    *os.File

	readyText   []byte
	ready, gone chan struct{}
	goneAt      time.Time
}

func newCommandTarget(t trial, sw *sweeper) (target, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	argv := t.Command.strings()
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = w, w
	if runtime.GOOS != "windows" {
		cmd.ExtraFiles = []*os.File{w} // which stays open if the command redirects its output
	}
	sw.mark(cmd)
	c := &commandTarget{sweeper: sw, cmd: cmd, r: r, w: w, readyText: t.ReadyText, ready: make(chan struct{}), gone: make(chan struct{})}
	go c.drain()
	return c, nil
}

func (c *commandTarget) drain() {
	defer c.r.Close()
	if len(c.readyText) > 0 && readUntil(c.r, c.readyText) {
		close(c.ready)
	}
	_, _ = io.Copy(io.Discard, c.r) // only its end matters
	c.goneAt = time.Now()
	close(c.gone)
}

// readUntil reports whether text comes before the end of r. Its memory use is bounded.
func readUntil(r io.Reader, text []byte) bool {
	window := make([]byte, len(text)+4096)
	for kept := 0; ; {
		n, err := r.Read(window[kept:])
		seen := window[:kept+n]
		if found := bytes.Contains(seen, text); found || err != nil {
			return found
		}
		kept = copy(window, seen[max(len(seen)-len(text), 0):])
	}
}

func (c *commandTarget) command() *exec.Cmd   { return c.cmd }
func (c *commandTarget) grace() time.Duration { return commandGrace }

func (c *commandTarget) close() error {
	c.w.Close()
	return nil
}

func (c *commandTarget) waitGrown(ctx context.Context, rootDone func() error) (int, error) {
	c.w.Close()
	if err := rootDone(); err != nil {
		return 0, err
	}
	wait := c.waitSteady
	if len(c.readyText) > 0 {
		wait = c.waitReadyText
	}
	if err := wait(ctx); err != nil {
		return 0, err
	}
	size := c.sweeper.count()
	if size == 0 {
		return 0, errors.New("the command ended by itself and left nothing to kill; give one that keeps running")
	}
	return size, nil
}

func (c *commandTarget) waitReadyText(ctx context.Context) error {
	select {
	case <-c.ready:
	case <-c.gone:
	case <-ctx.Done():
	}
	select {
	case <-c.ready:
		return nil
	default:
		return fmt.Errorf("the command did not print %q", c.readyText)
	}
}

func (c *commandTarget) waitSteady(ctx context.Context) error {
	began := time.Now()
	for size, since := -1, began; time.Since(since) < steadyFor && time.Since(began) < steadyLimit; {
		if now := c.sweeper.count(); now != size {
			size, since = now, time.Now()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(steadyFor / 10):
		}
	}
	return nil
}

func (c *commandTarget) waitGone(ctx context.Context) (time.Time, error) {
	select {
	case <-c.gone:
		return c.goneAt, nil
	case <-ctx.Done():
		return time.Time{}, ctx.Err()
	}
}

func (c *commandTarget) survivors(release func()) (int, error) {
	release()
	// A process closes its files some time before it has finished dying.
	left := c.sweeper.count()
	for began := time.Now(); left > 0 && time.Since(began) < commandGrace; left = c.sweeper.count() {
		time.Sleep(time.Millisecond)
	}
	if left > 0 {
		return left, nil
	}
	select {
	case <-c.gone:
		return 0, nil
	case <-time.After(commandGrace):
		return 1, nil // a process that the sweeper cannot find holds the pipe
	}
}
