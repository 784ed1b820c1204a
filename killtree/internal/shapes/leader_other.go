//go:build !linux && !netbsd

package shapes

// No shape that works here ends its main thread.
func exitThread()               {}
func mainThreadHasExited() bool { return true }
