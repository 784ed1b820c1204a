package bench

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// A shapeQuarry is a tree from the catalogue.
type shapeQuarry struct {
	witness *shapes.Witness
	keeper  *keeper
	cmd     *exec.Cmd
	size    int
}

func newShapeQuarry(t trial, k *keeper, dir string) (quarry, error) {
	w, err := shapes.NewWitness(dir)
	if err != nil {
		return nil, err
	}
	argv, err := w.Argv(shapes.Spec{Shape: t.Shape, Size: t.Size, Leak: t.Leak, Lifetime: growLimit + 2*killLimit})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return &shapeQuarry{witness: w, keeper: k, cmd: exec.Command(argv[0], argv[1:]...), size: t.Size}, nil
}

func (q *shapeQuarry) command() *exec.Cmd { return q.cmd }
func (q *shapeQuarry) close() error       { return q.witness.Close() }

func (q *shapeQuarry) survivors(func()) (int, error) {
	n, err := q.witness.Survivors()
	if errors.Is(err, shapes.ErrStillborn) {
		// One that never ran answers no roll call, but may exist all the same.
		if n += q.keeper.count(); n > 0 {
			return n, nil
		}
	}
	return n, err
}

func (q *shapeQuarry) waitGone(ctx context.Context) (time.Time, error) {
	return q.witness.WaitGone(ctx)
}

func (q *shapeQuarry) grown(ctx context.Context, rootDone func() error) (int, error) {
	if err := q.witness.Grown(ctx); err != nil {
		return 0, err
	}
	if err := rootDone(); err != nil {
		return 0, err
	}
	if q.witness.Gone() {
		return 0, fmt.Errorf("the tree of %d died before it could be killed", q.size)
	}
	return q.size, nil
}

// grace need not be long enough: a member with a fatal signal cannot answer the
// roll call, however slowly it dies. Only outside Linux must a member run to
// die of SIGTERM.
func (q *shapeQuarry) grace() time.Duration {
	least := 100 * time.Millisecond
	if runtime.GOOS == "linux" {
		least = 5 * time.Millisecond
	}
	return least + time.Duration(q.size)*100*time.Microsecond
}
