package scratch

// unprotected has nothing to clear: Linux has no flags that a file's owner may set.
func unprotected(_ place, _ string, do func() error) error { return do() }
