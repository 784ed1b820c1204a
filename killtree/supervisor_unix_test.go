//go:build unix

package killtree_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

func newSupervisor(t *testing.T, strategy killtree.Strategy, epilogue ...string) *killtree.Supervisor {
	t.Helper()
	needsSupervisor(t)
	needs(t, strategy)
	supervisor := must(killtree.NewSupervisor(strategy, epilogue...))(t)
	t.Cleanup(func() { check(t, supervisor.Close()) })
	return supervisor
}

func growIn(t *testing.T, supervisor *killtree.Supervisor, spec shapes.Spec) (*killtree.Child, *shapes.Witness) {
	t.Helper()
	witness := newWitness(t)
	child := must(supervisor.Start(shapeCommand(t, witness, spec)))(t)
	awaitGrowth(t, witness)
	return child, witness
}

func outputIn(t *testing.T, supervisor *killtree.Supervisor, cmd *exec.Cmd) string {
	t.Helper()
	started := pipeFrom(t, cmd)
	child := must(supervisor.Start(cmd))(t)
	output := must(io.ReadAll(started()))(t)
	if status := must(child.Wait())(t); status != 0 {
		t.Fatalf("%v ended with status %#x", cmd, status)
	}
	return string(output)
}

func supervisorOf(t *testing.T, child *killtree.Child) proclist.ID {
	t.Helper()
	return must(findSupervisor(child.PID()))(t)
}

// findSupervisor returns the parent of pid, but only if this process started that
// parent. If the supervisor has died, the parent is init or some other reaper.
func findSupervisor(pid int) (proclist.ID, error) {
	child, err := proclist.Find(pid)
	if err != nil {
		return proclist.ID{}, err
	}
	parent, err := proclist.Find(child.Parent)
	if err != nil {
		return proclist.ID{}, err
	}
	if parent.Parent != os.Getpid() {
		return proclist.ID{}, fmt.Errorf("the parent of pid %d is %+v, which this test did not start", pid, parent)
	}
	return parent.ID, nil
}

func TestAnOrphansParentIsNotTakenForItsSupervisor(t *testing.T) {
	cmd := sh("sleep 60 & echo $!")
	started := pipeFrom(t, cmd)
	tree := start(t, cmd, killtree.Group)
	orphan := readProcess(t, started())
	<-tree.Done()
	if id, err := findSupervisor(orphan.PID); err == nil {
		t.Errorf("the tests would signal pid %d", id.PID)
	}
}

func TestContractSupervisorServesTreeAfterTree(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Auto)
	first := outputIn(t, supervisor, sh("echo $PPID"))
	for _, shape := range []string{"daemon", "storm", "orphan-own-group"} {
		_, witness := growIn(t, supervisor, shapes.Spec{Shape: shape, Size: 5})
		if must(supervisor.Kill())(t); !witness.Gone() {
			t.Errorf("%s is still there", shape)
		}
		if next := outputIn(t, supervisor, sh("echo $PPID")); next != first {
			t.Errorf("after %s the parent is %s, not %s", shape, next, first)
		}
		if left := must(supervisor.Leftovers())(t); len(left) > 0 {
			t.Errorf("after %s an innocent command left %v", shape, left)
		}
	}
}

func TestContractChildKillSparesOnlyWhatIsDetached(t *testing.T) {
	for _, c := range []struct {
		shape        string
		leak, spared bool
	}{
		{"orphan", false, false},
		{"orphan", true, false},
		{"own-session", false, false},
		{"own-session", true, true},
		{"daemon", false, true},
		{"daemon", true, true},
	} {
		supervisor := newSupervisor(t, killtree.Auto)
		child, witness := growIn(t, supervisor, shapes.Spec{Shape: c.shape, Size: 4, Leak: c.leak})
		if c.leak {
			<-child.Done()
		}
		if must(child.Kill())(t); witness.Gone() == c.spared {
			t.Errorf("%+v: gone is %v", c, witness.Gone())
		}
		outputIn(t, supervisor, sh(": a cleanup"))
		if must(supervisor.Kill())(t); !witness.Gone() {
			t.Errorf("%+v: it outlived the whole tree's kill", c)
		}
	}
}

func TestContractPauseAndResume(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Auto)
	_, witness := growIn(t, supervisor, shapes.Spec{Shape: "daemon", Size: 4})
	stopped := func() (n int) {
		for _, pid := range witness.PIDs() {
			if must(proclist.Find(pid))(t).State == proclist.Stopped {
				n++
			}
		}
		return n
	}
	if check(t, supervisor.Pause()); stopped() != 4 {
		t.Errorf("%d of 4 are stopped", stopped())
	}
	check(t, supervisor.Resume())
	eventually(t, "none is stopped", func() bool { return stopped() == 0 })
}

func TestContractAPausedCommandIsKilledWithoutRunningAgain(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Auto)
	ticks := t.TempDir() + "/ticks"
	count := func() int {
		data, _ := os.ReadFile(ticks) // at first there is no file
		return len(data)
	}
	for range 10 {
		before := count()
		child := must(supervisor.Start(sh(`i=0; while [ $((i += 1)) -lt 1000000 ]; do echo; done >>` + ticks)))(t)
		eventually(t, "it ticks", func() bool { return count() > before })
		check(t, supervisor.Pause())
		paused := count()
		if must(child.Kill())(t); count() != paused {
			t.Fatalf("%d more ticks", count()-paused)
		}
	}
}

func TestContractTreeIsEndedWhenItsSupervisorDies(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Auto)
	child, witness := growIn(t, supervisor, shapes.Spec{Shape: "daemon", Size: 4})
	check(t, kernel.Signal(supervisorOf(t, child), unix.SIGKILL))
	if _, err := child.Wait(); !errors.Is(err, killtree.ErrSupervisorDied) {
		t.Errorf("Wait returned %v", err)
	}
	if _, err := supervisor.Kill(); !errors.Is(err, killtree.ErrSupervisorDied) || !witness.Gone() {
		t.Errorf("Kill returned %v; gone: %v", err, witness.Gone())
	}
	if got := outputIn(t, supervisor, sh("echo again")); got != "again\n" {
		t.Errorf("the next command printed %q", got)
	}
}

// This test is not parallel, because the parallel tests fork: see forkMu.
func TestStoppedSupervisorIsWoken(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Auto)
	child, witness := growIn(t, supervisor, shapes.Spec{Shape: "wide", Size: 3})
	check(t, kernel.Signal(supervisorOf(t, child), unix.SIGSTOP))
	if must(supervisor.Kill())(t); !witness.Gone() {
		t.Error("the tree is still there")
	}
}

func TestExitIsSeenThoughTheSupervisorWasStopped(t *testing.T) {
	t.Parallel()
	input, release, err := os.Pipe()
	check(t, err)
	defer input.Close()
	cmd := sh("read line")
	cmd.Stdin = input
	child := must(newSupervisor(t, killtree.Auto).Start(cmd))(t)
	stop(t, supervisorOf(t, child))
	release.Close()
	select {
	case <-child.Done():
	case <-time.After(patience):
		t.Error("the command is taken to be running still")
	}
}

func stop(t *testing.T, id proclist.ID) {
	t.Helper()
	eventually(t, "it has stopped", func() bool {
		check(t, kernel.Signal(id, unix.SIGSTOP))
		return must(kernel.Lookup(id))(t).State == proclist.Stopped
	})
}

func TestStartRightAfterASupervisorsDeathGetsANewOne(t *testing.T) {
	supervisor := newSupervisor(t, killtree.Reaper)
	const deaths = 40
	for range deaths {
		child := must(supervisor.Start(exec.Command("sleep", "60")))(t)
		check(t, kernel.Signal(supervisorOf(t, child), unix.SIGKILL))
		<-child.Done()
	}
	outputIn(t, supervisor, sh(":"))
	// It is all one tree, as a body and its cleanup are, so its Kill tells of the loss.
	if report, err := supervisor.Kill(); !errors.Is(err, killtree.ErrSupervisorDied) || len(report.Killed) != deaths {
		t.Errorf("Kill told of %d processes and returned %v", len(report.Killed), err)
	}
}

func TestSupervisorResetsWhatCommandsInherit(t *testing.T) {
	const script = `umask; sh -c 'kill -HUP $$; echo deaf' 2>/dev/null; :`
	if !inside(t) {
		cmd := again(t)
		spoilt := sh(`umask 077; trap "" HUP; exec "$@"`, cmd.Args...)
		spoilt.Env = cmd.Env
		passes(t, spoilt)
		return
	}
	if got := string(must(sh(script).Output())(t)); got != "0077\ndeaf\n" {
		t.Fatalf("a plain child printed %q, so there is nothing to reset", got)
	}
	if got := outputIn(t, newSupervisor(t, killtree.Auto), sh(script)); got != "0022\n" {
		t.Errorf("a supervised child printed %q", got)
	}
}

func TestEpilogueRunsOnlyAfterTheOwnersDeath(t *testing.T) {
	epilogue := func(dir string) []string { return []string{"/bin/sh", "-c", `: >"$0"/ran`, dir} }
	if inside(t) {
		cmd := sh("echo $$; exec sleep 60")
		cmd.Stdout = os.Stdout
		<-must(newSupervisor(t, killtree.Auto, epilogue(os.Getenv("DIR"))...).Start(cmd))(t).Done()
		return
	}
	dir := t.TempDir()
	ran := func() bool { _, err := os.Stat(filepath.Join(dir, "ran")); return err == nil }
	if check(t, newSupervisor(t, killtree.Auto, epilogue(dir)...).Close()); ran() {
		t.Fatal("it ran after Close")
	}

	owner := again(t, "DIR="+dir)
	started := pipeFrom(t, owner)
	check(t, owner.Start())
	sleeper := readProcess(t, started())
	check(t, owner.Process.Kill())
	_ = owner.Wait()
	if eventually(t, "it has run", ran); !kernel.Exited(sleeper.ID) {
		t.Error("it ran before the tree was gone")
	}
}

func TestSupervisorRefusesStreamsThatAreNotFiles(t *testing.T) {
	cmd := sh(":")
	cmd.Stdout = io.Discard
	if _, err := newSupervisor(t, killtree.Auto).Start(cmd); err == nil || !strings.Contains(err.Error(), "only files") {
		t.Errorf("got %v", err)
	}
}
