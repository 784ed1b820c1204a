package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// createFile makes a file for a report, and its directory.
func createFile(path string) (*os.File, error) {
	if isProgramOrSuiteFile(path) {
		return nil, exit.Usagef("%s is a program or a suite file, and a report would replace it; name a file for the report", path)
	}
	if isPartOfRun(path) {
		return nil, exit.Usagef("%s is part of a stored run, and a report would replace it; name another file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	// Not os.Create: opened for reading too, a FIFO would never report that its reader has gone.
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
}

// createOutlet is createFile for a caller that must not wait for a reader. "-" is stdout.
func createOutlet(path string) (*outlet.Outlet, error) {
	if path == "-" {
		return outlet.Stdout(), nil
	}
	return outlet.Open(path, func() (*os.File, error) { return createFile(path) })
}

// isProgramOrSuiteFile catches "--html t_one", where a switch and a filter were meant. It goes
// by content, since some file systems call every file executable.
func isProgramOrSuiteFile(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	name := strings.ToLower(filepath.Base(path))
	if slices.Contains([]string{"kyuafile", "atffile", "kyua.conf", "atfrun.toml"}, name) ||
		slices.Contains([]string{".bat", ".cmd", ".ps1"}, filepath.Ext(name)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 4)
	_, _ = file.Read(head) // a short file matches nothing
	// A script, ELF, PE, and Mach-O thin and universal.
	return slices.ContainsFunc([]string{"#!", "\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"},
		func(magic string) bool { return strings.HasPrefix(string(head), magic) })
}

func isPartOfRun(path string) bool {
	if name := filepath.Base(path); name != "journal.jsonl" && name != "output.bin" {
		return false
	}
	run, err := report.Open(filepath.Dir(path))
	if err == nil {
		run.Close()
	}
	return err == nil
}

// sameFile reports whether a and b, which may be nil, are one regular file.
func sameFile(a, b *os.File) bool {
	first, errA := a.Stat()
	second, errB := b.Stat()
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// savePage writes the HTML page of bench or probe to path, unless that is "".
func savePage(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var html bytes.Buffer
	return errors.Join(write(&html), os.WriteFile(path, html.Bytes(), 0o666))
}
