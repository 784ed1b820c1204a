package bench

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

const (
	crowdShape = "wide"
	// crowdLifetime outlasts any run. A crowd exits when its witness closes or dies.
	crowdLifetime = 30 * 24 * time.Hour
)

// A crowd is a tree of bystanders, which no strategy should kill. It does not
// descend from the worker.
type crowd struct {
	size    int
	root    *exec.Cmd
	witness *shapes.Witness
}

func startCrowd(ctx context.Context, dir string, size int) (*crowd, error) {
	w, err := shapes.NewWitness(dir)
	if err != nil {
		return nil, err
	}
	c := &crowd{size: size, witness: w}
	c.root, err = w.Command(context.WithoutCancel(ctx), shapes.Spec{Shape: crowdShape, Size: size, Lifetime: crowdLifetime})
	if err == nil {
		c.root.SysProcAttr = detached()
		err = c.root.Start()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	if err := w.Grown(ctx); err != nil {
		_, failure := c.stop()
		return nil, errors.Join(err, failure)
	}
	return c, nil
}

// stop ends the crowd, and returns how many of its processes were dead already.
func (c *crowd) stop() (harmed int, err error) {
	alive, _ := c.witness.Survivors() // Close returns the same error
	if err = c.witness.Close(); err != nil {
		_ = c.root.Process.Kill()
	}
	_ = c.root.Wait() // a root that was killed is counted in harmed
	return c.size - alive, err
}
