//go:build unix

package protocol

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

const crlfCause = "the script has CRLF line ends (convert it to LF, as dos2unix does)"

func writeProgram(t *testing.T, content string, mode os.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "p")
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// The errors are the kernel's own.
func TestUnstartableNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := os.Symlink("nowhere", link); err != nil {
		t.Fatal(err)
	}
	text := writeProgram(t, "", 0o644)
	for path, want := range map[string]string{
		filepath.Join(dir, "absent"): "Cannot find test program: PATH does not exist",
		link:                         "Cannot find test program: PATH is a link to nowhere, which does not exist",
		dir:                          "Permission denied to run test program: PATH is a directory",

		writeProgram(t, "#! /no/such/sh -e\n", 0o755):   "Cannot find test program: its interpreter /no/such/sh does not exist",
		writeProgram(t, "#!/bin/sh\r\n", 0o755):         "Cannot find test program: " + crlfCause,
		writeProgram(t, "#!/bin/sh\n", 0o644):           "Permission denied to run test program: it has no execute bit (chmod +x PATH)",
		writeProgram(t, "#!"+text+"\n", 0o755):          "Permission denied to run test program: its interpreter " + text + " is not executable",
		writeProgram(t, "\uFEFF#!/bin/sh\n", 0o755):     "Invalid test program format: a byte order mark comes before its #! line (save it as UTF-8 without one)",
		writeProgram(t, "\xff\xfe#\x00!\x00", 0o755):    "Invalid test program format: it is UTF-16 text (save it as UTF-8 without a byte order mark)",
		writeProgram(t, "echo hello\n", 0o755):          "Invalid test program format: it is text with no #! line",
		writeProgram(t, "", 0o755):                      "Invalid test program format: the file is empty",
		writeProgram(t, elfMagic+"\x00\x00\x00", 0o755): "Invalid test program format: it is not a program for this system and architecture",
	} {
		err := exec.Command(path).Run()
		if err == nil {
			t.Fatalf("%s started", path)
		}
		c := Unlistable(&model.Program{Path: path}, err)
		if want = strings.ReplaceAll(want, "PATH", path); c.Name != model.ListingCase || c.ListFailure.Reason != want {
			t.Errorf("%v:\n got %s\nwant %s", err, c.ListFailure.Reason, want)
		}
	}
	if got := show(Unstartable(&model.Program{Path: text}, errors.New("no pids"))); got != "broken: Cannot start test program: no pids" {
		t.Errorf("got %s", got)
	}
}

// Through env such a script does start, and fails to find "sh\r".
func TestCRLFIsNamedWhenAScriptFailsLater(t *testing.T) {
	p := &model.Program{Path: writeProgram(t, "#!/usr/bin/env sh\r\n", 0o755)}
	cases, _ := Cases(p, exited(127), nil, model.Output{})
	if got := namesOrReason(cases); got != "Test program did not exit cleanly: "+crlfCause {
		t.Errorf("listing: %s", got)
	}
	p.Interface = model.Plain
	for code, want := range map[int]string{
		127: "failed: Returned non-success exit status 127: " + crlfCause,
		1:   "failed: Returned non-success exit status 1\n" + crlfCause,
	} {
		if got := show(Judge(caseOf(p, "main"), Evidence{Ending: exited(code)})); got != want {
			t.Errorf("body:\n got %s\nwant %s", got, want)
		}
	}
	p.Interface = model.TAP
	if got := Judge(caseOf(p, "main"), Evidence{Ending: exited(2), Stdout: strings.NewReader("1..2\nnot ok\nnot ok\n")}); got.Reason != "2 of 2 tests failed" {
		t.Errorf("a script that did run: %s", show(got))
	}
}
