//go:build unix && !linux

package supervisor

// Threads do not count against the limit on processes here, so none need be saved.

func inheritsIgnoredSignals() bool       { return false }
func restartWithDefaultSignals([]string) {}
func surviveSignalsWithoutThreads() bool { return false }
