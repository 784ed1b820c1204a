package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

const (
	// steadyFor is how long a command's tree must keep its size to count as grown.
	steadyFor = 200 * time.Millisecond
	// steadyLimit is when one that keeps changing counts as grown all the same.
	steadyLimit = 5 * time.Second
	// commandGrace lets a command's handlers for SIGTERM finish.
	commandGrace = 500 * time.Millisecond
)

// A commandQuarry is the user's command, which answers no roll call. A pipe
// that it inherits tells when it is gone, and the keeper counts what is left,
// including whatever closed the pipe.
type commandQuarry struct {
	keeper *keeper
	cmd    *exec.Cmd
	r, w   *os.File

	readyText   []byte
	ready, gone chan struct{}
	goneAt      time.Time
}

func newCommandQuarry(t trial, k *keeper) (quarry, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	argv := make([]string, len(t.Command))
	for i, word := range t.Command {
		argv[i] = string(word)
	}
	cmd := killtree.Command(context.Background(), argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = w, w
	k.tag(cmd, w)
	q := &commandQuarry{keeper: k, cmd: cmd, r: r, w: w, readyText: t.ReadyText, ready: make(chan struct{}), gone: make(chan struct{})}
	go q.drain()
	return q, nil
}

func (q *commandQuarry) drain() {
	defer q.r.Close()
	if len(q.readyText) > 0 && readUntil(q.r, q.readyText) {
		close(q.ready)
	}
	_, _ = io.Copy(io.Discard, q.r) // only its end matters
	q.goneAt = time.Now()
	close(q.gone)
}

// readUntil reads, in bounded memory, until text has come or nothing more will.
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

func (q *commandQuarry) command() *exec.Cmd   { return q.cmd }
func (q *commandQuarry) grace() time.Duration { return commandGrace }

func (q *commandQuarry) close() error {
	q.w.Close()
	return nil
}

func (q *commandQuarry) grown(ctx context.Context, rootDone func() error) (int, error) {
	q.w.Close()
	if err := rootDone(); err != nil {
		return 0, err
	}
	wait := q.steady
	if len(q.readyText) > 0 {
		wait = q.announced
	}
	if err := wait(ctx); err != nil {
		return 0, err
	}
	size := q.keeper.count()
	if size == 0 {
		return 0, errors.New("the command ended by itself and left nothing to kill; give one that keeps running")
	}
	return size, nil
}

func (q *commandQuarry) announced(ctx context.Context) error {
	select {
	case <-q.ready:
	case <-q.gone:
	case <-ctx.Done():
	}
	select {
	case <-q.ready:
		return nil
	default:
		return fmt.Errorf("the command did not print %q", q.readyText)
	}
}

func (q *commandQuarry) steady(ctx context.Context) error {
	began := time.Now()
	for size, since := -1, began; time.Since(since) < steadyFor && time.Since(began) < steadyLimit; {
		if now := q.keeper.count(); now != size {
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

func (q *commandQuarry) waitGone(ctx context.Context) (time.Time, error) {
	select {
	case <-q.gone:
		return q.goneAt, nil
	case <-ctx.Done():
		return time.Time{}, ctx.Err()
	}
}

func (q *commandQuarry) survivors(release func()) (int, error) {
	release()
	// A process closes its files some time before it has finished dying.
	left := q.keeper.count()
	for began := time.Now(); left > 0 && time.Since(began) < commandGrace; left = q.keeper.count() {
		time.Sleep(time.Millisecond)
	}
	if left > 0 {
		return left, nil
	}
	select {
	case <-q.gone:
		return 0, nil
	case <-time.After(commandGrace):
		return 1, nil // something out of the keeper's sight holds the pipe
	}
}
