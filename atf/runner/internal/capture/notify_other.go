//go:build !netbsd && !freebsd

package capture

// notifyOfWrites leaves the files to be polled.
func notifyOfWrites([]*File, <-chan struct{}) <-chan struct{} { return nil }
