//go:build !freebsd

package protocol

// The names in require.kmods are FreeBSD's, and kyua too ignores them elsewhere.
func lacksKernelModule(string) bool { return false }
