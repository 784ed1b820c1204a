package killtree_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// The tests of Run, Output and Options are in a module of their own, which has only
// what any other program has.
func TestFromAnotherModule(t *testing.T) {
	tests := filepath.Join(t.TempDir(), "library.exe")
	testenv.Build(t, "testdata/library.test", tests)
	output, err := exec.Command(tests, "-test.v", "-test.timeout=5m").CombinedOutput()
	if t.Logf("%s", output); err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Fatal(err)
	}
}

func TestReportIsOneLineOfText(t *testing.T) {
	process := func(pid int, name string) proclist.Process {
		return proclist.Process{ID: proclist.ID{PID: pid}, Name: name}
	}
	report := killtree.Report{
		Killed:    []proclist.Process{process(7, "sh"), process(8, "\x1b[2J")},
		Survivors: []killtree.Survivor{{Process: process(9, "sudo"), Cause: "not permitted"}},
		Argv:      map[proclist.ID][]string{{PID: 7}: {"sh", "-c", "a\nb"}},
		Warnings:  []string{"a fork was missed"},
	}
	const want = `killed pid 7 ["sh" "-c" "a\nb"]; killed pid 8 "\x1b[2J"; could not end pid 9 "sudo": not permitted; a fork was missed`
	if got := report.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := report.Survivors[0].String(), `pid 9 "sudo": not permitted`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
