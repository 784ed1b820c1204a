package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARemovedWorkDirectoryIsGoneAtOnceAndFreedLater(t *testing.T) {
	t.Setenv(tempVariable, t.TempDir())
	area, err := NewArea(nil)
	if err != nil {
		t.Fatal(err)
	}
	slot, err := area.NewSlot(0)
	if err != nil {
		t.Fatal(err)
	}
	for _, isEmpty := range []bool{true, true, false, true} {
		c, err := slot.NewCase(nil)
		if err == nil && !isEmpty {
			err = os.WriteFile(filepath.Join(c.WorkDir(), "file"), nil, 0o600)
		}
		if err == nil {
			_, err = c.Remove()
		}
		if _, statErr := os.Lstat(c.WorkDir()); err != nil || !errors.Is(statErr, fs.ErrNotExist) {
			t.Fatalf("after the removal: %v, %v", err, statErr)
		}
	}
	if err := area.Close(); err != nil {
		t.Fatal(err)
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range descriptors {
		if path, _ := os.Readlink(fd); strings.Contains(path, filepath.Base(area.Path())) {
			t.Errorf("%s is still open", path)
		}
	}
}
