//go:build !windows

package realpath

func askSystem(string) (string, bool) { return "", false }
