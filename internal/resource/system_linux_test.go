package resource

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestKillForACasesOwnLimitIsNoShortage(t *testing.T) {
	dir := t.TempDir()
	write := func(name string, ooms, kills int) {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "max 9\noom %d\noom_kill %d\n", ooms, kills), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("memory.events", 0, 0)
	write("memory.events.local", 0, 0)
	var files openFiles
	defer files.close()
	count := oomCounter(&files, []string{dir})
	for _, step := range []struct {
		what             string
		all, own, killed int
		want             bool
	}{
		{"nothing", 0, 0, 0, false},
		{"a limit below", 2, 0, 1, false},
		{"our limit", 3, 1, 2, true},
		{"a limit below, before its kill", 4, 1, 2, false},
		{"that kill", 4, 1, 3, false},
		{"the machine's memory", 4, 1, 4, true},
	} {
		before := count()
		write("memory.events", step.all, step.killed)
		write("memory.events.local", step.own, 0)
		if got := count() > before; got != step.want {
			t.Errorf("%s counts: %v", step.what, got)
		}
	}
}
