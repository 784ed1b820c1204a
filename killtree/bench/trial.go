package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"time"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

const (
	growLimit = 2 * time.Minute
	killLimit = time.Minute
	// sweepLimit bounds the wait for what cannot be killed at all.
	sweepLimit = 10 * time.Second
)

// A trial is one strategy against one tree.
type trial struct {
	Strategy, Shape string
	Size            int
	Leak            bool
	Command         rawWords
	ReadyText       []byte
	Killer          *userKiller // if Strategy names one
}

// rawWords are bytes, since JSON would change a string that is not UTF-8.
type rawWords [][]byte

func toRaw(words []string) (raw rawWords) {
	for _, word := range words {
		raw = append(raw, []byte(word))
	}
	return raw
}

func (raw rawWords) strings() (words []string) {
	for _, word := range raw {
		words = append(words, string(word))
	}
	return words
}

// A sample is what one trial measured. Started is how long the start took; the other
// times count from the start of the kill.
type sample struct {
	Size, Survivors int
	Started         time.Duration
	Returned        time.Duration // the strategy returned
	Gone            time.Duration // the tree was seen to be gone
	Unfinished      bool          // a user's killer was still running at its limit
	Failure         string        // how a user's killer failed, if it left survivors
}

// A target is a tree to be killed, with the means to see whether it is gone.
type target interface {
	command() *exec.Cmd
	// waitGrown waits until the tree is complete, and returns its size. Before it
	// counts, it calls rootDone, which in a Leak trial waits for the root to exit.
	waitGrown(ctx context.Context, rootDone func() error) (int, error)
	waitGone(context.Context) (time.Time, error)
	// grace is how long the tree may take to die after the strategy has finished.
	grace() time.Duration
	// survivors is called after the grace. It calls release, which ends a strategy's
	// supervisor, if that would otherwise be counted.
	survivors(release func()) (int, error)
	close() error
}

// A killer kills the tree of one trial, which it has started. It is a strategy, a baseline
// or a userKiller.
type killer interface {
	// awaitKillTime waits until it is time to kill, and returns the tree's size.
	awaitKillTime(ctx context.Context, tgt target, leak bool) (int, error)
	kill(context.Context) error
	// close ends and reaps what the killer started itself. It may be called again.
	close()
}

// run tries again if a process that never ran kept the witness from timing the kill,
// and with twice the time if a wrapper's limit ran out while the tree grew.
func (t trial) run(ctx context.Context, sw *sweeper, dir string) (s sample, err error) {
	const attempts = 7
	for range attempts {
		switch s, err = t.attempt(ctx, sw, dir); {
		case errors.Is(err, errDeadlineTooSoon):
			t.Killer.Seconds *= 2
		case !errors.Is(err, shapes.ErrNeverRan):
			return s, err
		}
	}
	return s, err
}

func (t trial) attempt(ctx context.Context, sw *sweeper, dir string) (s sample, err error) {
	var tgt target
	if t.Shape == commandShape {
		tgt, err = newCommandTarget(t, sw)
	} else {
		tgt, err = newShapeTarget(t, sw, dir)
	}
	if err != nil {
		return s, err
	}
	defer sw.sweep()
	start, err := t.starter(sw)
	if err != nil {
		return s, errors.Join(err, tgt.close())
	}

	began := time.Now()
	k, err := start(tgt.command())
	s.Started = time.Since(began)
	if err != nil {
		return s, errors.Join(err, tgt.close())
	}
	defer k.close()
	defer func() { err = errors.Join(err, tgt.close()) }()

	growing, cancel := context.WithTimeout(ctx, growLimit)
	defer cancel()
	if s.Size, err = k.awaitKillTime(growing, tgt, t.Leak); err != nil {
		return s, err
	}
	grace := tgt.grace()
	if t.Killer != nil {
		grace = max(grace, killerGrace)
	}
	err = s.timeKill(ctx, k, tgt, grace)
	if byPID, ok := k.(*pidKiller); ok && s.Survivors > 0 {
		s.Failure = byPID.failure()
	}
	return s, err
}

// awaitGrown is awaitKillTime for a killer that acts when it is called.
func awaitGrown(ctx context.Context, tgt target, leak bool, rootExited func() bool) (int, error) {
	size, err := tgt.waitGrown(ctx, func() error {
		for leak && !rootExited() {
			select {
			case <-ctx.Done():
				return fmt.Errorf("waiting for the root to exit, so that the rest is a leak: %w", context.Cause(ctx))
			case <-time.After(time.Millisecond):
			}
		}
		return nil
	})
	// A tree that keeps forking must not always be killed at the same point of its loop.
	time.Sleep(time.Millisecond + rand.N(time.Millisecond))
	return size, err
}

func (s *sample) timeKill(ctx context.Context, k killer, tgt target, grace time.Duration) error {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	var goneAt time.Time
	seen := make(chan struct{})
	go func() {
		defer close(seen)
		goneAt, _ = tgt.waitGone(watching) // if it is not gone, survivors says so
	}()

	runtime.Gosched() // let waitGone begin before the clock starts

	began := time.Now()
	err := k.kill(ctx)
	s.Returned, s.Unfinished = time.Since(began), errors.Is(err, errUnfinished)
	if err != nil && !s.Unfinished {
		return err
	}
	select {
	case <-seen:
	case <-time.After(grace):
	}
	release := func() {}
	if _, supervised := k.(treeKiller); supervised {
		release = k.close
	}
	if s.Survivors, err = tgt.survivors(release); err != nil || s.Survivors > 0 {
		return err
	}
	<-seen
	s.Gone = max(goneAt.Sub(began), 0)
	return ctx.Err()
}

// starter returns the function that starts a command under the trial's strategy.
func (t trial) starter(sw *sweeper) (func(*exec.Cmd) (killer, error), error) {
	if t.Killer != nil {
		return func(cmd *exec.Cmd) (killer, error) { return t.Killer.start(cmd, sw) }, nil
	}
	if b, ok := findBaseline(t.Strategy); ok {
		return b.start, nil
	}
	strategy, err := killtree.ParseStrategy(t.Strategy)
	if err != nil {
		return nil, err
	}
	return func(cmd *exec.Cmd) (killer, error) {
		tree, err := killtree.Start(cmd, strategy)
		return treeKiller{tree}, err
	}, nil
}

type treeKiller struct{ tree *killtree.Tree }

func (t treeKiller) awaitKillTime(ctx context.Context, tgt target, leak bool) (int, error) {
	return awaitGrown(ctx, tgt, leak, t.rootExited)
}

func (t treeKiller) rootExited() bool {
	select {
	case <-t.tree.Done():
		return true
	default:
		return false
	}
}

// kill does not treat survivors as an error: the target counts them.
func (t treeKiller) kill(context.Context) error {
	report, err := t.tree.Kill()
	if len(report.Survivors) > 0 || report.Escaped {
		return nil
	}
	return err
}

func (t treeKiller) close() { _ = t.tree.Close() }
