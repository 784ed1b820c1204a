//go:build linux || darwin

package kernel

import "errors"

// MarkLimit is unsupported: macOS shows nobody another's limits, and Linux has
// no limit that is both unlimited at first and left alone.
func MarkLimit(int) (uint64, error) { return 0, errors.ErrUnsupported }

// LowerMarkLimit is unsupported too.
func LowerMarkLimit(uint64) error { return errors.ErrUnsupported }
