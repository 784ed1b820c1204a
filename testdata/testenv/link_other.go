//go:build !windows

package testenv

import (
	"os"
	"testing"
)

// LinkDir makes a symbolic link.
func LinkDir(t testing.TB, link, target string) {
	t.Helper()
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
}
