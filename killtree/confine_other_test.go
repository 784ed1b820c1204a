//go:build !linux

package killtree_test

// confine does nothing: only Linux has cgroups.
func confine() (release func() error) { return func() error { return nil } }
