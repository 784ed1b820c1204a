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
	// crowdLifetime outlasts any run. It is the lifeline that ends a crowd.
	crowdLifetime = 30 * 24 * time.Hour
)

// A crowd is a tree of bystanders. It is no kin of the worker's.
type crowd struct {
	size    int
	root    *exec.Cmd
	witness *shapes.Witness
}

func gather(ctx context.Context, dir string, size int) (*crowd, error) {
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
		_, failure := c.disperse()
		return nil, errors.Join(err, failure)
	}
	return c, nil
}

// disperse ends the crowd, and returns how many of it were dead already.
func (c *crowd) disperse() (harmed int, err error) {
	present, _ := c.witness.Survivors() // Close says so if they would not go
	if err = c.witness.Close(); err != nil {
		_ = c.root.Process.Kill()
	}
	_ = c.root.Wait() // a root that was killed is among the harmed
	return c.size - present, err
}
