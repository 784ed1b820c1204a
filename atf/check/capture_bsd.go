//go:build unix && !linux

package check

func openUnnamed(dir string) (int, error) { return createAndUnlink(dir) }
