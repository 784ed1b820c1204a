//go:build unix && !freebsd

package kernel

// killTracee has nothing to add to SIGKILL here.
func killTracee(int) {}
