package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// writeDocument writes a report to out. A JUnit report can only point to the attached
// files, so if it is a file with a name of its own, they go into a directory beside it.
func writeDocument(run *report.Run, format report.Format, out *outlet.Outlet) error {
	if format != report.JUnit || !out.IsRegular() || sameFile(out.File(), os.Stdout) || sameFile(out.File(), os.Stderr) {
		return run.Write(out.Paced(), format)
	}
	dir := out.File().Name() + ".files"
	removeSavedFiles(dir)
	// The verdicts matter more than the files, so a failure does not cut the report short.
	var saveErr error
	err := run.WriteJUnit(out, func(name string, content []byte) string {
		if saveErr == nil {
			saveErr = saveFile(dir, name, content)
		}
		return pathForCI(filepath.Join(dir, name))
	})
	if saveErr != nil {
		saveErr = fmt.Errorf("cannot save the attached files: %w", saveErr)
	}
	return errors.Join(err, saveErr)
}

func isPlainDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// removeSavedFiles removes the files of an earlier report, whose names start with a number.
func removeSavedFiles(dir string) {
	if !isPlainDir(dir) {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, _, found := strings.Cut(entry.Name(), "-")
		if _, err := strconv.Atoi(number); found && err == nil {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // if it is in the way, saveFile says so
		}
	}
	_ = os.Remove(dir) // unless it holds something else
}

// saveFile follows no link, since a case may have left one there.
func saveFile(dir, name string, content []byte) error {
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !isPlainDir(dir) {
		return fmt.Errorf("%s is in the way, and is not a directory", dir)
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// pathForCI returns a path as GitLab wants it, from the project's directory, or else as
// Jenkins does, absolute.
func pathForCI(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if relative, err := filepath.Rel(os.Getenv("CI_PROJECT_DIR"), path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}
