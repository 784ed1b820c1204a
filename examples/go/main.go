// A test program in Go. From this directory:
//
//	go build -o t_example . && atfrun test
//
// On Windows, name the output t_example.exe.
package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/atfrun/atfrun/atf"
)

func main() {
	atf.Main(
		atf.Case{Name: "starts_empty", Description: "Each case has a directory of its own", Body: startsEmpty},
		atf.Case{Name: "sorts", Requires: atf.Requirements{Programs: []string{"sort"}}, Body: sorts},
		atf.Case{Name: "greets", Requires: atf.Requirements{Vars: []string{"who"}}, Body: greets},
		atf.Case{Name: "known_bug", Body: knownBug},
		atf.Case{Name: "exits", Body: exits},
		atf.Case{Name: "deadlocks", Timeout: 2 * time.Second, Body: deadlocks, Cleanup: unlock},
	)
}

func startsEmpty(t *atf.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	if len(entries) != 0 {
		t.Errorf("the work directory holds %v", entries)
	}
}

// Check wants exit status 0 and empty streams unless it is told otherwise. Data
// files are beside the program, in SrcDir.
func sorts(t *atf.T) {
	cmd := exec.Command("sort", filepath.Join(t.SrcDir(), "fruit.txt"))
	t.Check(cmd, atf.Want{Stdout: atf.Matches(`\Aapple\s+fig\s+pear\s+\z`)})
}

// Skipped unless the variable is set: atfrun test -v who=world
func greets(t *atf.T) {
	t.Log("hello,", t.Var("who"))
}

// An expected failure keeps the run green, and fails once the bug is fixed.
func knownBug(t *atf.T) {
	t.ExpectFail("ToUpper maps one rune to one rune")
	if got := strings.ToUpper("straße"); got != "STRASSE" {
		t.Errorf("got %q, want STRASSE", got)
	}
}

// Each case is a process, so it can test code that exits.
func exits(t *atf.T) {
	t.ExpectExit(3, "a fatal error exits with status 3")
	os.Exit(3)
}

func deadlocks(t *atf.T) {
	if err := os.WriteFile("lock", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	t.ExpectTimeout("nobody calls Done")
	var group sync.WaitGroup
	group.Add(1)
	group.Wait()
}

// A cleanup runs in the same directory even after the body was killed, which a
// deferred call cannot. The body may not have got as far as making the file.
func unlock(t *atf.T) {
	if err := os.Remove("lock"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}
