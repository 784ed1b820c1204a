//go:build !linux

package stacks

import "errors"

// Executable returns a path at which the file that a process runs can be read.
func Executable(_ int, exe string) string { return exe }

// WithImage fails, since these systems show a process's memory only to its tracer.
func WithImage(int, func(Image) error) error { return errors.ErrUnsupported }
