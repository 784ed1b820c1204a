//go:build !linux

package kernel

// HidesProcesses reports false: only Linux hides processes that the user may signal.
func HidesProcesses() bool { return false }
