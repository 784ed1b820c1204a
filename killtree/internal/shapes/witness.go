package shapes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// readTimeout is the longest that one read of the pipe waits.
	readTimeout = 10 * time.Millisecond
	// exitTimeout is how long the members get to exit once the lifeline is cut.
	exitTimeout = 20 * time.Second
	// wakeInterval is how often stopped members are woken meanwhile.
	wakeInterval = 100 * time.Millisecond
	// startTimeout is how long a new member may take to show that it runs.
	startTimeout = 3 * time.Second
)

// ErrNeverRan means that no member runs, yet something holds the witness's pipe.
// It happens on Windows when a parent is killed while it makes a child. That
// child never runs, and under Wine it cannot be ended either.
var ErrNeverRan = errors.New("a process that never ran holds the witness's pipe")

// A Witness watches one tree without listing processes or asking the killer.
//
// Every member inherits the writing end of one pipe, so the pipe reaches its end
// exactly when the last of them is gone. Every member also watches the lifeline, a
// FIFO or on Windows an event. The lifeline is cut when the witness triggers it or
// the witness's process dies. Each member that can still run then reports that it is
// alive, and exits. The root opens the pipe and the lifeline by name, so it may be
// started in any way, by the witness's user or by the superuser.
//
// Its methods are safe for concurrent use.
type Witness struct {
	dir       string
	conn      *witnessConn
	cutOnce   func() error // cutAndWait, once
	closeOnce func() error

	mu        sync.Mutex
	deadline  time.Time // when the tree ends by itself
	unread    []byte
	pids      []int
	grown     bool
	failure   error
	survivors int
	goneAt    time.Time
}

// NewWitness makes a witness that keeps its files in a new directory under
// dir, or under the system's temporary directory if dir is empty.
func NewWitness(dir string) (*Witness, error) {
	dir, err := os.MkdirTemp(dir, "witness")
	if err != nil {
		return nil, err
	}
	conn, err := newWitnessConn(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a witness in %s: %w", dir, err), os.RemoveAll(dir))
	}
	w := &Witness{dir: dir, conn: conn}
	w.cutOnce, w.closeOnce = sync.OnceValue(w.cutAndWait), sync.OnceValue(w.close)
	return w, nil
}

// Argv returns the command line of the root of the tree that w is to watch.
// The tree's lifetime counts from now.
func (w *Witness) Argv(s Spec) ([]string, error) {
	a, err := s.rootArgs(w.dir)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadline = time.Unix(a.deadline-1, 0)
	return a.argv()
}

// Command is Argv as a command with the given context, not yet started.
func (w *Witness) Command(ctx context.Context, s Spec) (*exec.Cmd, error) {
	argv, err := w.Argv(s)
	if err != nil {
		return nil, err
	}
	return exec.CommandContext(ctx, argv[0], argv[1:]...), nil
}

// Grown waits until every member is ready.
func (w *Witness) Grown(ctx context.Context) error {
	for {
		w.mu.Lock()
		if !w.grown {
			w.readMessages(readTimeout)
		}
		grown, failure, gone := w.grown, w.failure, !w.goneAt.IsZero()
		w.mu.Unlock()
		switch {
		case grown:
			return nil
		case failure != nil:
			return failure
		case gone:
			return errors.New("the tree died before it was grown")
		case ctx.Err() != nil:
			return fmt.Errorf("waiting for the tree to grow: %w", context.Cause(ctx))
		}
	}
}

// PIDs returns the pids that the members had when the tree was grown, the
// root's first.
func (w *Witness) PIDs() []int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.pids)
}

// Gone reports whether the tree has started and, at this instant, has no member
// left. A zombie counts as gone; a stopped or dying process does not.
func (w *Witness) Gone() bool { return !w.poll(0).IsZero() }

// WaitGone waits until the tree is gone, and returns when that was first seen.
func (w *Witness) WaitGone(ctx context.Context) (time.Time, error) {
	for {
		if at := w.poll(readTimeout); !at.IsZero() {
			return at, nil
		}
		if ctx.Err() != nil {
			return time.Time{}, context.Cause(ctx)
		}
	}
}

// Survivors cuts the lifeline, waits until the tree is gone, and returns how many
// members reported that they were alive. One that already has a fatal signal never
// runs again and is not counted, so no pause is needed after a SIGKILL. Stopped
// members are woken, and counted.
func (w *Witness) Survivors() (int, error) {
	err := w.cutOnce()
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && w.survivors == 0 && w.grown && w.goneAt.After(w.deadline) {
		err = errors.New("the tree's lifetime ran out, so its end proves nothing")
	}
	return w.survivors, err
}

// Close makes the remaining members exit, waits for that, and removes the witness's
// files. Later calls return the same result.
func (w *Witness) Close() error { return w.closeOnce() }

func (w *Witness) close() error {
	err := w.cutOnce()
	if errors.Is(err, ErrNeverRan) {
		err = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.conn.close()
	w.conn = nil
	return errors.Join(err, os.RemoveAll(w.dir))
}

func (w *Witness) cutAndWait() error {
	w.mu.Lock()
	w.conn.cut()
	w.conn.stopWaitingForRoot()
	w.mu.Unlock()

	began := time.Now()
	for lastSeen := began; time.Since(began) < exitTimeout; {
		ctx, cancel := context.WithTimeout(context.Background(), wakeInterval)
		_, err := w.WaitGone(ctx)
		cancel()
		if err == nil {
			return nil
		}
		if wakeStopped(w.dir) {
			lastSeen = time.Now()
		} else if time.Since(lastSeen) > startTimeout {
			return ErrNeverRan
		}
	}
	return fmt.Errorf("part of the tree is still there %v after its lifeline was cut", exitTimeout)
}

// poll reads messages, and returns when the tree was seen gone, or else the zero time.
func (w *Witness) poll(wait time.Duration) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.readMessages(wait)
	return w.goneAt
}

// readMessages handles all that the pipe holds. If it is empty, it waits up to wait.
func (w *Witness) readMessages(wait time.Duration) {
	if w.conn == nil {
		time.Sleep(wait)
		return
	}
	for w.goneAt.IsZero() {
		data, ended := w.conn.read(wait)
		if ended {
			w.goneAt = time.Now()
		}
		if len(data) == 0 {
			return
		}
		for w.unread = append(w.unread, data...); len(w.unread) >= messageSize; w.unread = w.unread[messageSize:] {
			w.handleMessage(decode(w.unread))
		}
		wait = 0
	}
}

func (w *Witness) handleMessage(m message) {
	switch m.kind {
	case msgConnected:
		w.conn.stopWaitingForRoot()
	case msgReady:
		w.pids = append(w.pids, int(m.value))
	case msgGrown:
		w.grown = true
	case msgAlive:
		w.survivors++
	case msgFailed:
		w.failure = errors.New("the tree could not be grown")
		if m.value != 0 {
			w.failure = fmt.Errorf("%w: %w", w.failure, syscall.Errno(m.value))
		}
	}
}
