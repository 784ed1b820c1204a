package bench

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

var errDiedEarly = errors.New("the tree died before it could be killed")

// A shapeTarget is a tree from the catalogue.
type shapeTarget struct {
	witness *shapes.Witness
	sweeper *sweeper
	cmd     *exec.Cmd
	size    int
}

func newShapeTarget(t trial, sw *sweeper, dir string) (target, error) {
	w, err := shapes.NewWitness(dir)
	if err != nil {
		return nil, err
	}
	argv, err := w.Argv(shapes.Spec{Shape: t.Shape, Size: t.Size, Leak: t.Leak, Lifetime: growLimit + 2*killLimit})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return &shapeTarget{witness: w, sweeper: sw, cmd: exec.Command(argv[0], argv[1:]...), size: t.Size}, nil
}

func (s *shapeTarget) command() *exec.Cmd { return s.cmd }

func (s *shapeTarget) close() error {
	s.endSurvivors()
	return s.witness.Close()
}

// endSurvivors has the witness count and end the members that are left, and waits until
// they are gone. The witness cannot wake a member that was
// stopped just after its fork, so the sweeper does that if the wait drags on.
func (s *shapeTarget) endSurvivors() {
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_, _ = s.witness.Survivors() // a later call gives the same answer
	}()
	for {
		select {
		case <-gone:
			return
		case <-time.After(500 * time.Millisecond):
			s.sweeper.resumeStopped()
		}
	}
}

func (s *shapeTarget) survivors(func()) (int, error) {
	s.endSurvivors()
	n, err := s.witness.Survivors()
	if errors.Is(err, shapes.ErrNeverRan) {
		// A process that never ran cannot report that it is alive, so ask the sweeper.
		if n += s.sweeper.count(); n > 0 {
			return n, nil
		}
	}
	return n, err
}

func (s *shapeTarget) waitGone(ctx context.Context) (time.Time, error) {
	return s.witness.WaitGone(ctx)
}

func (s *shapeTarget) waitGrown(ctx context.Context, rootDone func() error) (int, error) {
	if err := s.witness.Grown(ctx); err != nil {
		return 0, err
	}
	if err := rootDone(); err != nil {
		return 0, err
	}
	if s.witness.Gone() {
		return s.size, errDiedEarly
	}
	return s.size, nil
}

// grace can be short: a member with a fatal signal pending never reports that it is
// alive, however slowly it dies. It is longer outside Linux, where a member must be
// scheduled before SIGTERM kills it.
func (s *shapeTarget) grace() time.Duration {
	least := 100 * time.Millisecond
	if runtime.GOOS == "linux" {
		least = 5 * time.Millisecond
	}
	return least + time.Duration(s.size)*100*time.Microsecond
}
