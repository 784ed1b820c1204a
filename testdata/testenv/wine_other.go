//go:build !windows

package testenv

// Wine reports whether the test runs under Wine, and not on Windows itself.
func Wine() bool { return false }
