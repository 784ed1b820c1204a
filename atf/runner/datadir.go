package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// provideDataDir makes dir, if there is such a directory, appear in the work
// directory. Removing the work directory removes the link and never follows it.
func (e *execution) provideDataDir(dir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	e.dataDirName = filepath.Base(dir)
	if err := linkDir(dir, filepath.Join(e.files.WorkDir(), e.dataDirName)); err != nil {
		// Not wrapped: its errno would be taken for the reason why the program cannot start.
		return fmt.Errorf("cannot put %s in the work directory: %s", dir, err.Error())
	}
	return nil
}

// filesLeft returns the names of what the case made in its work directory.
func (e *execution) filesLeft() []string {
	return slices.DeleteFunc(e.files.List(), func(name string) bool { return name == e.dataDirName })
}
