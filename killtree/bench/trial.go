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
	Command         [][]byte // bytes, since JSON would change a string that is not UTF-8
	ReadyText       []byte
}

// A sample is what one trial showed. Its times count from the order to start or
// to kill.
type sample struct {
	Size, Survivors int
	Started         time.Duration
	Returned        time.Duration // the strategy said that it had finished
	Vanished        time.Duration // the witness saw the tree gone
}

// A quarry is a tree to be killed, with its witness.
type quarry interface {
	command() *exec.Cmd
	// grown waits until the tree is complete, and returns its size. Before it looks
	// it calls rootDone, which waits for the root's exit if that is to come first.
	grown(ctx context.Context, rootDone func() error) (int, error)
	waitGone(context.Context) (time.Time, error)
	// grace is how long the tree may take to die after the strategy has finished.
	grace() time.Duration
	// survivors is called after the grace. It calls release, which closes the
	// killer, if it needs the killer's own helpers out of the way.
	survivors(release func()) (int, error)
	close() error
}

// A killer is a strategy that has started a command.
type killer interface {
	// rootExited leaves the root unreaped.
	rootExited() bool
	kill() error
	// close reaps the root, killing it if need be. It may be called again.
	close()
}

// run repeats a trial that left the witness unable to time it.
func (t trial) run(ctx context.Context, k *keeper, dir string) (s sample, err error) {
	const attempts = 5
	for range attempts {
		if s, err = t.attempt(ctx, k, dir); !errors.Is(err, shapes.ErrStillborn) {
			break
		}
	}
	return s, err
}

func (t trial) attempt(ctx context.Context, k *keeper, dir string) (s sample, err error) {
	var q quarry
	if t.Shape == commandShape {
		q, err = newCommandQuarry(t, k)
	} else {
		q, err = newShapeQuarry(t, k, dir)
	}
	if err != nil {
		return s, err
	}
	defer k.sweep()
	start, err := starter(t.Strategy)
	if err != nil {
		return s, errors.Join(err, q.close())
	}

	began := time.Now()
	hunter, err := start(q.command())
	s.Started = time.Since(began)
	if err != nil {
		return s, errors.Join(err, q.close())
	}
	defer hunter.close()
	defer func() { err = errors.Join(err, q.close()) }()

	growing, cancel := context.WithTimeout(ctx, growLimit)
	defer cancel()
	rootDone := func() error { return nil }
	if t.Leak {
		rootDone = func() error { return awaitRootExit(growing, hunter) }
	}
	if s.Size, err = q.grown(growing, rootDone); err != nil {
		return s, err
	}
	// A restless tree must not always be caught at the same point of its cycle.
	time.Sleep(time.Millisecond + rand.N(time.Millisecond))
	err = s.timeKill(ctx, hunter, q)
	return s, err
}

func awaitRootExit(ctx context.Context, k killer) error {
	for !k.rootExited() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for the root to exit, so that the rest is a leak: %w", context.Cause(ctx))
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

func (s *sample) timeKill(ctx context.Context, hunter killer, q quarry) error {
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	var goneAt time.Time
	seen := make(chan struct{})
	go func() {
		defer close(seen)
		goneAt, _ = q.waitGone(watching) // if it is not gone, survivors says so
	}()

	runtime.Gosched() // the witness takes its place before the clock starts

	order := time.Now()
	err := hunter.kill()
	if s.Returned = time.Since(order); err != nil {
		return err
	}
	select {
	case <-seen:
	case <-time.After(q.grace()):
	}
	if s.Survivors, err = q.survivors(hunter.close); err != nil || s.Survivors > 0 {
		return err
	}
	<-seen
	s.Vanished = max(goneAt.Sub(order), 0)
	return ctx.Err()
}

// starter returns the function that starts a command under the named strategy.
func starter(name string) (func(*exec.Cmd) (killer, error), error) {
	if b, ok := findBaseline(name); ok {
		return b.start, nil
	}
	strategy, err := killtree.ParseStrategy(name)
	if err != nil {
		return nil, err
	}
	return func(cmd *exec.Cmd) (killer, error) {
		tree, err := killtree.Start(cmd, strategy)
		return treeKiller{tree}, err
	}, nil
}

type treeKiller struct{ tree *killtree.Tree }

func (t treeKiller) rootExited() bool {
	select {
	case <-t.tree.Done():
		return true
	default:
		return false
	}
}

// kill leaves it to the witness to say whether anything survived.
func (t treeKiller) kill() error {
	report, err := t.tree.Kill()
	if len(report.Survivors) > 0 {
		return nil
	}
	return err
}

func (t treeKiller) close() { _ = t.tree.Close() }
