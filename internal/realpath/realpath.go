// Package realpath resolves the links in a path, Windows's junctions among them.
package realpath

import (
	"path/filepath"
	"strings"
)

// Of is [filepath.EvalSymlinks], which on Windows fails for a path that leads through a
// junction or a mounted volume. Such a path is resolved by the system, and made absolute.
func Of(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		if final, ok := askSystem(path); ok {
			return withoutVerbatimPrefix(final), nil
		}
	}
	return resolved, err
}

// withoutVerbatimPrefix returns the ordinary form of a path that begins with \\?\, since
// cmd.exe and many other programs cannot work in one that does.
func withoutVerbatimPrefix(path string) string {
	if share, ok := strings.CutPrefix(path, `\\?\UNC\`); ok {
		return `\\` + share
	}
	if rest, ok := strings.CutPrefix(path, `\\?\`); ok && len(rest) > 1 && rest[1] == ':' {
		return rest
	}
	return path
}
