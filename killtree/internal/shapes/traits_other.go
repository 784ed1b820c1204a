//go:build !netbsd && !freebsd

package shapes

// Here a Go member has all its traits from its parent.
func (*member) applyTraits() error { return nil }
