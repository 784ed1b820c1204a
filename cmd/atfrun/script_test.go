package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// scriptCommands are what the scripts have beyond testscript's own. A STATUS is
// a number or a signal's name, and a PIDFILE is one that a fixture wrote.
//
//	exits STATUS COMMAND...  run a command that must end in just that way
//	hangs FILE STATUS COMMAND...
//	                         the same, with the word LIMIT as a duration that
//	                         grows until it leaves time for FILE to be written
//	await FILE...            wait for files to exist
//	[!] alive PIDFILE        the process is running now
//	becomes STATE PIDFILE    wait until it is stopped, running or gone; the word
//	                         "signalled" stands for the signalled command
//	pid VARIABLE PIDFILE     set a variable to its pid
//	signal NAME              signal the newest background command
//	ended STATUS             after wait: how the signalled command ended
//	verdicts FILE            print a JSON report as sorted lines of "ID VERDICT"
//	peer PROGRAM...          skip, or in CI fail, unless these are installed
//	terminal ...             see terminalCommand
func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	commands := map[string]func(*testscript.TestScript, bool, []string){"alive": alive, "terminal": terminalCommand}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "hangs": hangs, "await": await, "becomes": becomes, "pid": setPID,
		"signal": signalBackground, "ended": ended, "verdicts": verdicts, "peer": peer,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return commands
}

type stateKey struct{}

type scriptState struct {
	t         testscript.T
	signalled *exec.Cmd
	terminal  terminal
}

func stateOf(ts *testscript.TestScript) *scriptState { return ts.Value(stateKey{}).(*scriptState) }

func exits(ts *testscript.TestScript, args []string) {
	var status syscall.WaitStatus
	err := ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = failure.Sys().(syscall.WaitStatus), nil
	}
	ts.Check(err)
	wantStatus(ts, status, args[0])
}

func hangs(ts *testscript.TestScript, args []string) {
	for limit := time.Second / 2; limit < patience/2; limit *= 2 {
		command := slices.Clone(args[1:])
		command[slices.Index(command, "LIMIT")] = limit.String()
		ts.Check(os.RemoveAll(ts.MkAbs(args[0]))) // the last try may have written it too late
		deadline := time.Now().Add(limit)
		exits(ts, command)
		if info, err := os.Stat(ts.MkAbs(args[0])); err == nil && info.ModTime().Before(deadline) {
			return
		}
	}
	ts.Fatalf("%s was never written in time", args[0])
}

func ended(ts *testscript.TestScript, args []string) {
	wantStatus(ts, stateOf(ts).signalled.ProcessState.Sys().(syscall.WaitStatus), args[0])
}

func wantStatus(ts *testscript.TestScript, status syscall.WaitStatus, want string) {
	switch {
	case status.Signaled() && status.Signal() != signalNamed(want):
		ts.Fatalf("died of signal %d, want %s", status.Signal(), want)
	case !status.Signaled() && strconv.Itoa(status.ExitStatus()) != want:
		ts.Fatalf("exited with %d, want %s", status.ExitStatus(), want)
	}
}

func signalBackground(ts *testscript.TestScript, args []string) {
	background := ts.BackgroundCmds()
	cmd := background[len(background)-1]
	stateOf(ts).signalled = cmd
	ts.Check(cmd.Process.Signal(signalNamed(args[0])))
}

func await(ts *testscript.TestScript, files []string) {
	for _, file := range files {
		ts.Check(awaitFile(ts.MkAbs(file)))
	}
}

// identity reads a pid file, and sees to it that the process ends with the script.
func identity(ts *testscript.TestScript, pidFile string) proclist.ID {
	var id proclist.ID
	_, err := fmt.Sscan(ts.ReadFile(pidFile), &id.PID, &id.Start)
	ts.Check(err)
	ts.Defer(func() {
		if process, err := os.FindProcess(id.PID); err == nil && stateOfProcess(id) != "gone" {
			_ = process.Kill() // it would soon end by itself
		}
	})
	return id
}

func stateOfProcess(id proclist.ID) string {
	switch p, err := proclist.Find(id.PID); {
	case err != nil || p.ID != id || p.State == proclist.Zombie:
		return "gone"
	case p.State == proclist.Stopped:
		return "stopped"
	}
	return "running"
}

func alive(ts *testscript.TestScript, negated bool, args []string) {
	want := map[bool]string{false: "running", true: "gone"}[negated]
	if state := stateOfProcess(identity(ts, args[0])); state != want {
		ts.Fatalf("the process of %s is %s", args[0], state)
	}
}

func becomes(ts *testscript.TestScript, args []string) {
	var id proclist.ID
	if args[1] == "signalled" {
		p, err := proclist.Find(stateOf(ts).signalled.Process.Pid)
		ts.Check(err)
		id = p.ID
	} else {
		id = identity(ts, args[1])
	}
	ts.Check(eventually(func() error {
		if state := stateOfProcess(id); state != args[0] {
			return fmt.Errorf("the process of %s is still %s", args[1], state)
		}
		return nil
	}))
}

func setPID(ts *testscript.TestScript, args []string) {
	ts.Setenv(args[0], strconv.Itoa(identity(ts, args[1]).PID))
}

func verdicts(ts *testscript.TestScript, args []string) {
	var document struct {
		Complete bool
		Cases    []struct{ ID, Verdict string }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &document))
	var lines []string
	for _, c := range document.Cases {
		lines = append(lines, c.ID+" "+c.Verdict+"\n")
	}
	slices.Sort(lines)
	fmt.Fprintf(ts.Stdout(), "%scomplete: %v\n", strings.Join(lines, ""), document.Complete)
}

func peer(ts *testscript.TestScript, programs []string) {
	for _, program := range programs {
		testenv.Peer(scriptTB{t: stateOf(ts).t}, program)
	}
}

// scriptTB gives testenv the few methods that it calls.
type scriptTB struct {
	testing.TB
	t testscript.T
}

func (scriptTB) Helper()                             {}
func (s scriptTB) Skip(args ...any)                  { s.t.Skip(args...) }
func (s scriptTB) Fatalf(format string, args ...any) { s.t.Fatal(fmt.Sprintf(format, args...)) }
