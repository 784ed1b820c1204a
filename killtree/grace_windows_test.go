package killtree

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/testdata/testenv"
)

// heardStatus is the exit code of a listener that has had Ctrl-Break.
const heardStatus = 42

// winListen says that it is ready, and exits at Ctrl-Break or at the end of its input.
func winListen() {
	heard := make(chan os.Signal, 1)
	signal.Notify(heard, os.Interrupt)
	fmt.Println("ready")
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		syscall.Exit(0) // in a test, os.Exit(0) may panic
	}()
	<-heard
	fmt.Println("heard")
	os.Exit(heardStatus)
}

// A listener is a command whose input stays open until the test ends.
type listener struct {
	*exec.Cmd
	input  *os.File
	output *bufio.Reader
}

func newListener(t *testing.T, role ...string) listener {
	cmd := winRole(role[0], role[1:]...)
	stdin, input, inputErr := os.Pipe()
	output, stdout, outputErr := os.Pipe()
	winMust(0, errors.Join(inputErr, outputErr))(t)
	t.Cleanup(func() { _ = errors.Join(stdin.Close(), input.Close(), output.Close(), stdout.Close()) })
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return listener{cmd, input, bufio.NewReader(output)}
}

func (l listener) await(t *testing.T, word string) {
	t.Helper()
	for winMust(l.output.ReadString('\n'))(t) != word+"\n" {
		continue
	}
}

// wantNothingHeard ends the listener through its input.
func (l listener) wantNothingHeard(t *testing.T, wait func() error) {
	t.Helper()
	l.input.Close()
	if err := wait(); err != nil {
		t.Errorf("%q ended with %v", l.Args[1:], err)
	}
}

// watchBystanders fails the test if Ctrl-Break reaches this process, or another in its group.
func watchBystanders(t *testing.T) {
	ours := make(chan os.Signal, 1)
	signal.Notify(ours, os.Interrupt)
	other := newListener(t, "listen")
	winMust(0, other.Start())(t)
	other.await(t, "ready")
	t.Cleanup(func() {
		other.wantNothingHeard(t, other.Wait)
		if signal.Stop(ours); len(ours) > 0 {
			t.Error("the caller had Ctrl-Break")
		}
	})
}

func TestGraceSendsCtrlBreakToTheCommandsGroupAlone(t *testing.T) {
	if flag.Arg(0) == "listen" {
		winListen()
	}
	testenv.CtrlBreak(t)
	if !testenv.InOwnConsole(t) {
		return
	}
	watchBystanders(t)
	for _, strategy := range []Strategy{Job, Walk} {
		l := newListener(t, "listen")
		tree := winMust(Options{Grace: time.Minute}.Start(l.Cmd, strategy))(t)
		l.await(t, "ready")
		if err := tree.Close(); err != nil || l.ProcessState.ExitCode() != heardStatus || l.SysProcAttr != nil {
			t.Errorf("%v: it ended with %v, %v", strategy, l.ProcessState, err)
		}
	}

	orphan := newListener(t, "spawn", "listen")
	tree := winMust(Options{Grace: time.Minute}.Start(orphan.Cmd, Job))(t)
	orphan.await(t, "ready")
	<-tree.Done()
	if began := time.Now(); tree.Wait() != nil || time.Since(began) >= time.Minute {
		t.Fatal("a group whose leader has gone was not asked")
	}
	orphan.await(t, "heard")

	slot, neighbour := winMust(NewSupervisor(Job))(t), winMust(NewSupervisor(Job))(t)
	defer slot.Close()
	defer neighbour.Close()
	asked, spared := newListener(t, "listen"), newListener(t, "listen")
	askedChild, sparedChild := winMust(slot.Start(asked.Cmd))(t), winMust(neighbour.Start(spared.Cmd))(t)
	asked.await(t, "ready")
	spared.await(t, "ready")
	winMust(0, slot.Pause())(t) // as after a hang report
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	winMust(0, askedChild.Terminate(ctx))(t)
	spared.input.Close()
	if a, s := winMust(askedChild.Wait())(t), winMust(sparedChild.Wait())(t); a.ExitStatus() != heardStatus || s.ExitStatus() != 0 {
		t.Errorf("one slot's command ended with %+v, and the other's with %+v", a, s)
	}
}

func TestTerminateSendsNothingWithoutAGroupOnOurConsole(t *testing.T) {
	if !testenv.InOwnConsole(t) {
		return
	}
	watchBystanders(t)
	noWait, cancel := context.WithCancel(t.Context())
	cancel()
	const ownGroup = windows.CREATE_NEW_PROCESS_GROUP
	for _, flags := range []uint32{0, ownGroup | windows.DETACHED_PROCESS, ownGroup | windows.CREATE_NO_WINDOW} {
		l := newListener(t, "listen")
		l.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
		tree := winStart(t, l.Cmd, Job)
		l.await(t, "ready")
		if err := tree.Terminate(noWait); !errors.Is(err, context.Canceled) {
			t.Errorf("flags %#x: %v", flags, err)
		}
		winMust(0, winRole("exit", "0").Run())(t) // time for an event to arrive
		l.wantNothingHeard(t, tree.Wait)
	}

	// Nor can a caller that has no console send one.
	if ok, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc("FreeConsole").Call(); ok == 0 {
		t.Fatal(err)
	}
	l := newListener(t, "listen")
	var report Report
	tree := winMust(Options{Grace: 100 * time.Millisecond, OnEnd: func(r Report) { report = r }}.Start(l.Cmd, Job))(t)
	l.await(t, "ready")
	_ = tree.Terminate(noWait) // asking twice must not warn twice
	if err := tree.Close(); err != nil || l.ProcessState.ExitCode() != 137 {
		t.Errorf("with no console it ended with %v, %v", l.ProcessState, err)
	}
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "no console") {
		t.Errorf("the warnings are %q", report.Warnings)
	}
}
