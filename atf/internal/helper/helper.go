// Package helper has the table of jobs for which a program that runs tests
// starts its own executable again.
//
// A program that does not answer to one of them would run its own main in the
// helper's place, and an exit status of 0 would then pass for atf-check's. So
// each Init declares what it answers to with [Serve], and whoever depends on a
// helper asks [Require] or [Argv] first.
package helper

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/atfrun/atfrun/internal/sigaction"
)

// A Mode is one job of a helper process.
type Mode uint8

const (
	// Check is atf-check.
	Check Mode = iota
	// Shell is atf-sh.
	Shell
	// Lua evaluates a Kyuafile or a kyua.conf.
	Lua
	// RemoveSlot removes the jail and files of a job slot whose runner has died.
	RemoveSlot
	// RemoveJail removes only the jail.
	RemoveJail
	// TakeGoTest takes a test binary that the go command has built.
	TakeGoTest
)

var modes = [...]struct {
	// flag selects the mode as the first argument.
	flag string
	// name, if not empty, selects it as the name that the program is started by.
	name string
	// command, if not empty, is the first argument that package shell asks a
	// program without an Init to answer to.
	command string
	// init is the function that serves the mode.
	init string
}{
	Check:      {flag: "--atfrun-check", name: "atf-check", command: "check", init: "runner.Init"},
	Shell:      {flag: "--atfrun-sh", name: "atf-sh", command: "sh", init: "runner.Init"},
	Lua:        {flag: "--atfrun-evaluate-lua", init: "suite.Init"},
	RemoveSlot: {flag: "--atfrun-abandon-slot", init: "runner.Init"},
	RemoveJail: {flag: "--atfrun-abandon-jail", init: "runner.Init"},
	TakeGoTest: {flag: "--atfrun-take-go-test", init: "runner.Init"},
}

var served [len(modes)]atomic.Bool

// Serve declares that this program can act in mode. If the process was started
// to do so, Serve calls main with the helper's arguments and exits with its result.
func Serve(mode Mode, main func(args []string) int) {
	served[mode].Store(true)
	var args []string
	switch row := modes[mode]; {
	case len(os.Args) > 1 && os.Args[1] == row.flag:
		args = os.Args[2:]
	case len(os.Args) > 0 && row.name != "" && programName(os.Args[0]) == row.name:
		args = os.Args[1:]
	default:
		return
	}
	if mode == Check {
		sigaction.RestoreAll()
	} else {
		sigaction.Restore()
	}
	os.Exit(main(args))
}

func programName(path string) string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
}

// Require returns an error, which names the missing call, unless mode is served.
func Require(mode Mode) error {
	if !served[mode].Load() {
		return fmt.Errorf("this program must call driver.Init, or %s, at the top of main", modes[mode].init)
	}
	return nil
}

// Argv returns the command line that starts a helper, to which its arguments
// are to be appended.
func Argv(mode Mode) ([]string, error) {
	selector := modes[mode].flag
	if err := Require(mode); err != nil {
		if selector = modes[mode].command; selector == "" {
			return nil, err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return []string{self, selector}, nil
}
