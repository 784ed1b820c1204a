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
	// glance is the longest that one read of the pipe waits.
	glance = 10 * time.Millisecond
	// patience is how long the members get to leave once the lifeline is cut.
	patience = 20 * time.Second
	// nudgeEvery is how often stopped members are woken meanwhile.
	nudgeEvery = 100 * time.Millisecond
	// birthTime is how long a new member may take to show that it runs.
	birthTime = 3 * time.Second
)

// ErrStillborn means that no member runs, yet something holds the witness's pipe.
// It happens on Windows when a parent is killed while it makes a child. That
// child never runs, and under Wine it cannot be ended either.
var ErrStillborn = errors.New("a process that never ran holds the witness's pipe")

// A Witness watches one tree without listing processes or asking the killer.
//
// Every member inherits the writing end of one pipe, so the pipe reaches its
// end exactly when the last of them is gone. Every member also watches a
// lifeline. When that is cut, by the witness or by the death of its process,
// each one that can still run answers a roll call and exits. The root finds
// both by name, so it may be started in any way, by the witness's user or root.
//
// Its methods are safe for concurrent use.
type Witness struct {
	dir      string
	post     *post
	dismiss  func() error // cutAndWait, once
	closeErr func() error

	mu       sync.Mutex
	deadline time.Time // when the tree ends by itself
	unread   []byte
	pids     []int
	grown    bool
	failure  error
	answers  int
	goneAt   time.Time
}

// NewWitness makes a witness that keeps its files in a new directory under
// dir, or under the system's temporary directory if dir is empty.
func NewWitness(dir string) (*Witness, error) {
	dir, err := os.MkdirTemp(dir, "witness")
	if err != nil {
		return nil, err
	}
	p, err := newPost(dir)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making a witness in %s: %w", dir, err), os.RemoveAll(dir))
	}
	w := &Witness{dir: dir, post: p}
	w.dismiss, w.closeErr = sync.OnceValue(w.cutAndWait), sync.OnceValue(w.close)
	return w, nil
}

// Argv returns the command line of the root of the tree that w is to watch.
// The tree's lifetime counts from now.
func (w *Witness) Argv(s Spec) ([]string, error) {
	o, err := s.orders(w.dir)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deadline = time.Unix(o.deadline-1, 0)
	return o.argv()
}

// Command is Argv as a command with the given context, not yet started.
func (w *Witness) Command(ctx context.Context, s Spec) (*exec.Cmd, error) {
	argv, err := w.Argv(s)
	if err != nil {
		return nil, err
	}
	return exec.CommandContext(ctx, argv[0], argv[1:]...), nil
}

// Grown waits until every member is in place.
func (w *Witness) Grown(ctx context.Context) error {
	for {
		w.mu.Lock()
		if !w.grown {
			w.listen(glance)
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

// Gone reports whether, at this instant, the tree has been and is no more. A
// zombie counts as gone; a stopped or dying process does not.
func (w *Witness) Gone() bool { return !w.look(0).IsZero() }

// WaitGone waits until the tree is gone, and returns when that was first seen.
func (w *Witness) WaitGone(ctx context.Context) (time.Time, error) {
	for {
		if at := w.look(glance); !at.IsZero() {
			return at, nil
		}
		if ctx.Err() != nil {
			return time.Time{}, context.Cause(ctx)
		}
	}
}

// Survivors cuts the lifeline, waits until the tree is gone, and returns how
// many members left by their own will. One that already has a fatal signal
// never runs again and is not counted, so no pause is needed after a SIGKILL.
// Stopped members are woken, and counted.
func (w *Witness) Survivors() (int, error) {
	err := w.dismiss()
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && w.answers == 0 && w.grown && w.goneAt.After(w.deadline) {
		err = errors.New("the tree's lifetime ran out, so its end proves nothing")
	}
	return w.answers, err
}

// Close makes whatever is left of the tree go away, waits for that, and removes
// the witness's files. Later calls return the same result.
func (w *Witness) Close() error { return w.closeErr() }

func (w *Witness) close() error {
	err := w.dismiss()
	if errors.Is(err, ErrStillborn) {
		err = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.post.close()
	w.post = nil
	return errors.Join(err, os.RemoveAll(w.dir))
}

func (w *Witness) cutAndWait() error {
	w.mu.Lock()
	w.post.cut()
	w.post.stopExpecting()
	w.mu.Unlock()

	began := time.Now()
	for lastSeen := began; time.Since(began) < patience; {
		ctx, cancel := context.WithTimeout(context.Background(), nudgeEvery)
		_, err := w.WaitGone(ctx)
		cancel()
		if err == nil {
			return nil
		}
		if nudge(w.dir) {
			lastSeen = time.Now()
		} else if time.Since(lastSeen) > birthTime {
			return ErrStillborn
		}
	}
	return fmt.Errorf("part of the tree is still there %v after its lifeline was cut", patience)
}

// look listens, and returns when the tree was seen gone, if it was.
func (w *Witness) look(wait time.Duration) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listen(wait)
	return w.goneAt
}

// listen takes in all that the pipe holds, waiting a while if that is nothing.
func (w *Witness) listen(wait time.Duration) {
	if w.post == nil {
		time.Sleep(wait)
		return
	}
	for w.goneAt.IsZero() {
		data, ended := w.post.read(wait)
		if ended {
			w.goneAt = time.Now()
		}
		if len(data) == 0 {
			return
		}
		for w.unread = append(w.unread, data...); len(w.unread) >= messageSize; w.unread = w.unread[messageSize:] {
			w.note(decode(w.unread))
		}
		wait = 0
	}
}

func (w *Witness) note(m message) {
	switch m.kind {
	case hello:
		w.post.stopExpecting()
	case arrived:
		w.pids = append(w.pids, int(m.value))
	case grown:
		w.grown = true
	case present:
		w.answers++
	case failed:
		w.failure = errors.New("the tree could not be grown")
		if m.value != 0 {
			w.failure = fmt.Errorf("%w: %w", w.failure, syscall.Errno(m.value))
		}
	}
}
