package realpath

import (
	"path/filepath"
	"testing"
)

// Under Wine no path makes EvalSymlinks fail, so nothing else would reach the system call.
func TestSystemGivesTheOrdinaryNameOfADirectory(t *testing.T) {
	want, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(want)
	if got, ok := askSystem("."); !ok || got == want || withoutVerbatimPrefix(got) != want {
		t.Errorf("got %s, %v, want %s behind a prefix", got, ok, want)
	}
}
