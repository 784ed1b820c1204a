package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func openArea(t *testing.T) *Area {
	t.Helper()
	area, err := NewArea(func(string) error { return nil })
	succeed(t, err)
	t.Cleanup(func() { succeed(t, area.Close()) })
	return area
}

func caseIn(t *testing.T, area *Area, slotNumber int) *Case {
	t.Helper()
	slot, err := area.NewSlot(slotNumber)
	succeed(t, err)
	c, err := slot.NewCase(nil)
	succeed(t, err)
	area.background.Wait()
	return c
}

// caseBeside returns a case, and a file outside it that must come to no harm.
func caseBeside(t *testing.T) (c *Case, outsideFile string) {
	t.Helper()
	outsideFile = filepath.Join(t.TempDir(), "precious")
	succeed(t, os.WriteFile(outsideFile, []byte("passed\n"), 0o400))
	before, err := os.Stat(outsideFile)
	succeed(t, err)
	t.Setenv(tempVariable, t.TempDir())
	c = caseIn(t, openArea(t), 0)
	t.Cleanup(func() {
		if info, err := os.Stat(outsideFile); err != nil || info.Mode() != before.Mode() {
			t.Errorf("the file outside was harmed: %v", err)
		}
	})
	return c, outsideFile
}

func removeAll(t *testing.T, c *Case) (unmounted []string) {
	t.Helper()
	unmounted, err := c.Remove()
	if succeed(t, err); exists(c.path) {
		t.Fatal("the case's directory is still there")
	}
	return unmounted
}
