package bench

import (
	"fmt"
	"time"

	"github.com/atfrun/atfrun/killtree/internal/shapes"
)

// A Shape is a kind of tree in the catalogue.
type Shape struct {
	Name, Summary string
	// Unavailable says why it cannot be grown on this system, if it cannot.
	Unavailable error
}

// Shapes returns the catalogue, easy shapes first.
func Shapes() []Shape {
	var all []Shape
	for _, s := range shapes.All() {
		all = append(all, Shape{Name: s.Name, Summary: s.Summary, Unavailable: s.Check()})
	}
	return all
}

// Baselines returns the naive ways of killing that work on this system.
func Baselines() []Strategy {
	var all []Strategy
	for _, b := range baselines() {
		all = append(all, Strategy{Name: b.name, Baseline: true, Summary: b.summary})
	}
	return all
}

// GrowOptions describe a tree for [Grow].
type GrowOptions struct {
	// Size is the number of processes, the caller included. Zero means a few.
	Size int
	// Leak makes Grow return once the tree is grown, leaving the rest running.
	Leak bool
	// ReadyFile, if set, appears once the tree is grown, with one pid a line.
	ReadyFile string
	// Lifetime is when the tree ends by itself. Zero means a minute.
	Lifetime time.Duration
}

// Grow makes the calling process the root of a tree, for testing some other killer,
// and returns when the tree's lifetime is over. It changes how the process handles
// signals, so the caller should only exit afterwards.
func Grow(name string, opts GrowOptions) error {
	shape, err := findShape(name)
	if err != nil {
		return err
	}
	size := shape.Fit(opts.Size)
	switch {
	case opts.Size == 0:
		size = shape.Fit(defaultSizes(name)[0])
	case opts.Size < 0 || opts.Lifetime < 0:
		return &OptionError{fmt.Errorf("size %d, lifetime %v: neither can be negative", opts.Size, opts.Lifetime)}
	}
	if err := readLimits().checkFit(shapes.Cost(name, size)); err != nil {
		return fmt.Errorf("%s of %d: %w", name, size, err)
	}
	return shapes.Grow(shapes.Spec{Shape: name, Size: size, Leak: opts.Leak, ReadyFile: opts.ReadyFile, Lifetime: opts.Lifetime})
}
