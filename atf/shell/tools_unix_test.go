//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// Whenever the tools are removed, and so also while they are being made, Repair must say so
// and a later Launch must have them all.
func TestToolsRemovedAtAnyMomentAreReportedAndRestored(t *testing.T) {
	script := writeScript(t, t.TempDir(), "#!/usr/bin/env atf-sh\n")
	dir := t.TempDir()
	for round := range 100 {
		launcher := NewLauncher(Builtin, dir)
		files := []string{filepath.Join(launcher.tools.dir, "atf-check"), filepath.Join(launcher.tools.dir, "atf-sh")}
		victim := []string{files[0], launcher.tools.dir}[round%2]
		if err := os.RemoveAll(launcher.tools.dir); err != nil {
			t.Fatal(err)
		}
		launched := make(chan struct{})
		var cleaner sync.WaitGroup
		cleaner.Go(func() {
			for os.Remove(victim) != nil {
				select {
				case <-launched:
					_ = os.RemoveAll(victim) // if it stays, Repair finds nothing and the test fails
					return
				default:
				}
			}
		})
		_, _, failure := launcher.Launch(script)
		close(launched)
		cleaner.Wait()
		if damage, err := launcher.Repair(); damage == "" || err != nil {
			t.Fatalf("%s was removed, and Launch said %v, but Repair says %q, %v", victim, failure, damage, err)
		}
		if _, _, err := launcher.Launch(script); err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			if _, err := os.Stat(file); err != nil {
				t.Fatal(err)
			}
		}
	}
}
