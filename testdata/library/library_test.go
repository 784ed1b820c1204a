package library

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/killtree"
)

func TestRunEndsTheTreeAndCommandDoesNot(t *testing.T) {
	needsFullGuarantee(t)
	run := func(run func(*exec.Cmd) error) (survived bool) {
		cmd, _ := command(t, "leave")
		output := toFile(t, &cmd.Stdout)
		check(t, run(cmd))
		return alive(daemonIn(t, output()))
	}
	if !run((*exec.Cmd).Run) {
		t.Fatal("the command left nothing to end")
	}
	if run(killtree.Run) {
		t.Error("the daemon outlived Run")
	}
}

func TestOutputDoesNotWaitForADaemon(t *testing.T) {
	needsFullGuarantee(t)
	cmd, _ := command(t, "leave")
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if !alive(daemonIn(t, string(output))) || !errors.Is(err, exec.ErrWaitDelay) {
		t.Fatalf("the daemon did not hold the pipe: %v", err)
	}

	cmd, _ = command(t, "leave")
	output, err = killtree.Output(cmd)
	if alive(daemonIn(t, string(output))) || err != nil {
		t.Errorf("the daemon is alive, or there is an error: %v", err)
	}
}

func TestOutputFailsAsExecDoes(t *testing.T) {
	cmd, _ := command(t, "fail")
	output, err := killtree.Output(cmd)
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != 3 || string(output) != "out\n" {
		t.Fatalf("got %q, %v", output, err)
	}
	if len(exit.Stderr) != 64<<10 || !bytes.HasSuffix(exit.Stderr, []byte("the reason")) {
		t.Errorf("Stderr has %d bytes, or not the last ones", len(exit.Stderr))
	}

	options := killtree.Options{OnEnd: func(killtree.Report) { t.Error("a command that never started has a report") }}
	cmd, cancel := command(t, "print")
	cancel()
	if _, err := options.Output(cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("with a context that has ended: %v", err)
	}
	if _, err := options.Output(exec.Command("no-such-program")); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("with no program: %v", err)
	}
	cmd, _ = command(t, "print")
	cmd.Stdout = io.Discard
	if _, err := options.Output(cmd); err == nil {
		t.Error("a Stdout was replaced")
	}
}

func TestKillOnExitEndsTheReadOfStdoutPipe(t *testing.T) {
	needsFullGuarantee(t)
	cmd, cancel := command(t, "leave")
	tree := start(t, killtree.Options{}, cmd)
	if <-tree.Done(); !alive(tree.daemon) {
		t.Fatal("nothing holds the pipe")
	}
	cancel() // as the deadline would, in the end
	tree.rest(t)
	if err := tree.Wait(); !errors.Is(err, context.Canceled) {
		t.Fatalf("without KillOnExit: %v", err)
	}

	cmd, _ = command(t, "leave")
	tree = start(t, killtree.Options{KillOnExit: true}, cmd)
	tree.rest(t)
	check(t, tree.Wait())
}

func TestOnEndTellsWhatACancellationKilled(t *testing.T) {
	var reports []killtree.Report
	cmd, cancel := command(t, "stay", "two words", "")
	tree := start(t, killtree.Options{OnEnd: func(r killtree.Report) { reports = append(reports, r) }}, cmd)
	cancel()
	tree.rest(t)
	if report, _ := tree.Kill(); len(report.Killed) > 0 {
		t.Errorf("a kill after the cancellation: %v", report)
	}
	if _, ok := errors.AsType[*exec.ExitError](tree.Wait()); !ok || len(reports) != 1 {
		t.Fatalf("got %v and the reports %v", tree.Wait(), reports)
	}
	wantKilled(t, reports[0], map[int][]string{tree.PID(): {"stay", "two words", ""}, tree.daemon.PID: {"daemon", "two words", ""}})
}

func TestOnEndTellsWhatWasLeftBehind(t *testing.T) {
	needsFullGuarantee(t)
	var report killtree.Report
	// On Windows the daemon may not hear, and then uses up the grace period.
	for _, grace := range []time.Duration{0, 100 * time.Millisecond} {
		options := killtree.Options{Strict: true, Grace: grace, OnEnd: func(r killtree.Report) { report = r }}
		cmd, _ := command(t, "leave")
		output, err := options.Output(cmd)
		check(t, err)
		wantKilled(t, report, map[int][]string{daemonIn(t, string(output)).PID: {"daemon"}})

		cmd, _ = command(t, "print")
		if check(t, options.Run(cmd)); report.String() != "killed nothing" {
			t.Errorf("after a tidy command: %v", report)
		}
	}
}

// wantKilled checks that the report has just these pids, each with its role's arguments.
func wantKilled(t *testing.T, report killtree.Report, roles map[int][]string) {
	t.Helper()
	if len(report.Killed) != len(roles) {
		t.Errorf("want %d killed: %v", len(roles), report)
	}
	for _, p := range report.Killed {
		name, args := fixture(roles[p.PID]...)
		want := append([]string{name}, args...)
		if !slices.Equal(report.Argv[p.ID], want) || !strings.Contains(report.String(), fmt.Sprintf("killed pid %d %q", p.PID, want)) {
			t.Errorf("want %q for %v: %v", want, p, report)
		}
	}
}

func TestStrictRefusesAWeakStrategy(t *testing.T) {
	needsFullGuarantee(t)
	strict := killtree.Options{Strict: true}
	cmd, _ := command(t, "print")
	if _, err := strict.Start(cmd, killtree.Walk); err == nil || !strings.Contains(err.Error(), "choose Auto") || cmd.Process != nil {
		t.Errorf("a tree: %v", err)
	}
	if _, err := strict.NewSupervisor(killtree.Walk); err == nil || !strings.Contains(err.Error(), "choose Auto") {
		t.Errorf("a supervisor: %v", err)
	}
	supervisor, err := strict.NewSupervisor(killtree.Auto)
	check(t, err)
	check(t, supervisor.Close())
}

func TestSupervisorRefusesOptionsThatItWouldIgnore(t *testing.T) {
	for _, options := range []killtree.Options{{Grace: time.Second}, {KillOnExit: true}, {OnEnd: func(killtree.Report) {}}} {
		if _, err := options.NewSupervisor(killtree.Auto); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestWhatInitPrintsIsNotTheCommandsOutput(t *testing.T) {
	t.Setenv(noisy, "1") // a supervisor has this program's environment
	name, args := fixture("print")
	if output, _ := exec.Command(name, args...).Output(); string(output) != noise+"out\n" {
		t.Fatalf("the initialiser did not print: %q", output)
	}

	toBuffer := func(_ *testing.T, stream *io.Writer) func() string {
		buffer := new(strings.Builder)
		*stream = buffer
		return buffer.String
	}
	for name, to := range map[string]func(*testing.T, *io.Writer) func() string{"file": toFile, "buffer": toBuffer} {
		want := func(got func() string, want string) {
			t.Helper()
			if got() != want {
				t.Errorf("to a %s: got %q, want %q", name, got(), want)
			}
		}
		cmd, _ := command(t, "print")
		stdout, stderr := to(t, &cmd.Stdout), to(t, &cmd.Stderr)
		check(t, killtree.Run(cmd))
		want(stdout, "out\n")
		want(stderr, "err\n")

		cmd, _ = command(t, "print")
		both := to(t, &cmd.Stdout)
		cmd.Stderr = cmd.Stdout
		check(t, killtree.Run(cmd))
		want(both, "out\nerr\n")

		cmd, _ = command(t, "print")
		stderr = to(t, &cmd.Stderr)
		check(t, killtree.Run(cmd))
		want(stderr, "err\n")

		cmd, _ = command(t, "print")
		stdout = to(t, &cmd.Stdout)
		if cmd.Dir = "no such directory"; killtree.Run(cmd) == nil {
			t.Error("it started in no directory")
		}
		want(stdout, "")
	}
}
