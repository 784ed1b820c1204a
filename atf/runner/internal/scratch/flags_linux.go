package scratch

// withFlagsCleared has nothing to clear: Linux has no flags that a file's owner may set.
func withFlagsCleared(_ directory, _ string, do func() error) error { return do() }
