//go:build !linux

package scratch

// pin is an optimisation for Linux.
func pin(string) (release func()) { return func() {} }
