package killtree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

func TestOrphanOutlivesAPlainKillAndAWalkButNotAJob(t *testing.T) {
	for name, c := range map[string]struct {
		strategy Strategy
		lost     bool
	}{"plain": {Auto, true}, "walk": {Walk, true}, "job": {Job, false}} {
		t.Run(name, func(t *testing.T) {
			w := winWitness(t)
			cmd := winMust(w.Command(t.Context(), shapes.Spec{Shape: "orphan", Size: 2}))(t)
			if name == "plain" {
				winMust(0, errors.Join(cmd.Start(), w.Grown(t.Context()), cmd.Process.Kill()))(t)
				_ = cmd.Wait() // it was killed
			} else {
				tree := winStart(t, cmd, c.strategy)
				winMust(0, w.Grown(t.Context()))(t)
				winMust(tree.Kill())(t)
			}
			if left := winSurvivors(t, w); left > 0 != c.lost {
				t.Errorf("%d survivors", left)
			}
		})
	}
}

func TestJobNamesAndEndsEveryLeak(t *testing.T) {
	w := winWitness(t)
	tree := winStart(t, winMust(w.Command(t.Context(), shapes.Spec{Shape: "breakaway", Size: 3, Leak: true}))(t), Job)
	winMust(0, w.Grown(t.Context()))(t)
	<-tree.Done()
	var named []int
	for _, p := range winMust(tree.Leftovers())(t) {
		named = append(named, p.PID)
		if !slices.Equal(winMust(p.Argv())(t)[:1], []string{winMust(p.Exe())(t)}) {
			t.Errorf("process %d is not described", p.PID)
		}
	}
	if want := w.PIDs()[1:]; !slices.Equal(slices.Sorted(slices.Values(named)), slices.Sorted(slices.Values(want))) {
		t.Errorf("leftovers %v, want %v", named, want)
	}
	if report := winMust(tree.Kill())(t); len(report.Killed) != len(named) || winSurvivors(t, w) > 0 {
		t.Errorf("after %+v", report)
	}
	winMust(0, tree.Wait())(t)
}

func TestNoEscapeFromTwoHundredStarts(t *testing.T) {
	for range 200 {
		cmd := winRole("spawn", "idle")
		output := bufio.NewReader(winMust(cmd.StdoutPipe())(t))
		tree := winStart(t, cmd, Job)
		child := winSpawned(t, output)
		if winMust(0, tree.Wait())(t); !kernel.Exited(child) {
			t.Fatalf("process %d escaped", child.PID)
		}
	}
}

// The owner is in a job itself, as the programs of a CI agent are.
func TestTreeDiesWithItsOwnerInsideAnotherJob(t *testing.T) {
	w := winWitness(t)
	owner := winRole("own", winMust(w.Argv(shapes.Spec{Shape: "daemon", Size: 3}))(t)...)
	outer := winStart(t, owner, Job)
	winMust(0, w.Grown(t.Context()))(t)
	if seen := winMust(outer.Processes())(t); len(seen) < 1+len(w.PIDs()) || w.Gone() {
		t.Fatalf("the outer job holds %+v", seen)
	}
	winMust(0, owner.Process.Kill())(t) // the outer job is left alone
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	winMust(w.WaitGone(ctx))(t)
}

func TestWindowsStrategies(t *testing.T) {
	for _, refused := range []Strategy{Group, Marker, Reaper, Cgroup, Group | Job} {
		cmd := winRole("exit", "0")
		if _, err := Start(cmd, refused); err == nil || !strings.Contains(err.Error(), "choose job") || cmd.Process != nil {
			t.Errorf("%v: %v", refused, err)
		}
	}
	if got := winMust(Auto.Resolve())(t); got != Job {
		t.Errorf("auto is %v", got)
	}
	t.Setenv(kernel.DisableVariable, string(kernel.Jobs))
	if got := winMust(Auto.Resolve())(t); got != Walk {
		t.Errorf("without jobs, auto is %v", got)
	}
	cmd := winRole("exit", "0")
	if _, err := Start(cmd, Job); err == nil || cmd.Process != nil {
		t.Errorf("without jobs, job gives %v", err)
	}
}

func TestCallersOwnSuspendedStartIsKept(t *testing.T) {
	cmd := winRole("exit", "3")
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	tree := winStart(t, cmd, Job)
	winMust(0, winRole("exit", "0").Run())(t) // as long as it would have taken
	if members := winMust(tree.Processes())(t); len(members) != 1 {
		t.Fatalf("members: %+v", members)
	}
	winMust(0, kernel.ResumeProcess(cmd.Process))(t)
	if err := tree.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("it ended with %v", err)
	}
}

func TestReaderIsReleasedFromAPipeThatAnEscapedProcessHolds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fixture := winRole("spawn", "idle")
	cmd := Command(ctx, fixture.Path, fixture.Args[1:]...)
	pipe := winMust(cmd.StdoutPipe())(t)
	tree := winStart(t, cmd, Walk)
	<-tree.Done()
	cancel()
	said := winMust(io.ReadAll(pipe))(t)
	winSpawned(t, bufio.NewReader(strings.NewReader(string(said)))) // nothing was lost, and it does live on
}

func TestSlotPausesResumesAndKeepsADaemonForTheNextCommand(t *testing.T) {
	slot := winMust(NewSupervisor(Auto))(t)
	defer slot.Close()
	for range 2 {
		ticks := filepath.Join(t.TempDir(), "ticks")
		count := func() int {
			data, _ := os.ReadFile(ticks) // at first there is no file
			return len(data)
		}
		body := winMust(slot.Start(winRole("spawn", "tick", ticks)))(t)
		winMust(body.Wait())(t)
		if report := winMust(body.Kill())(t); len(report.Killed) > 0 {
			t.Errorf("the daemon counts as attached: %+v", report)
		}
		winEventually(t, "a tick", func() bool { return count() > 0 })

		// Twice, since Windows counts suspensions and one Resume must undo both.
		winMust(0, errors.Join(slot.Pause(), slot.Pause()))(t)
		paused := count()
		winMust(0, winRole("exit", "0").Run())(t) // time for many ticks
		if now := count(); now != paused {
			t.Errorf("%d ticks during the pause", now-paused)
		}
		winMust(0, slot.Resume())(t)
		winEventually(t, "a tick after the pause", func() bool { return count() > paused })

		if status := winMust(winMust(slot.Start(winRole("exit", "42")))(t).Wait())(t); status.ExitStatus() != 42 {
			t.Errorf("the second command ended with %+v", status)
		}
		left := winMust(slot.Leftovers())(t)
		if report := winMust(slot.Kill())(t); len(left) != 1 || len(report.Killed) != 1 || report.Killed[0].ID != left[0].ID {
			t.Errorf("left %+v, killed %+v", left, report)
		}
		winMust(0, os.Remove(ticks))(t) // which an open handle would prevent
	}
}

func TestKillByPidSparesABystanderAndRefusesTheSystem(t *testing.T) {
	bystander := winStart(t, winRole("idle"), Job)
	w := winWitness(t)
	cmd := winMust(w.Command(t.Context(), shapes.Spec{Shape: "deep", Size: 4}))(t)
	winMust(0, errors.Join(cmd.Start(), w.Grown(t.Context())))(t)
	report := winMust(Kill(proclist.ID{PID: cmd.Process.Pid}))(t)
	if _ = cmd.Wait(); len(report.Killed) < 4 || winSurvivors(t, w) > 0 || kernel.Exited(proclist.ID{PID: bystander.PID()}) {
		t.Errorf("after %+v", report)
	}
	for _, pid := range []int{0, 4, os.Getpid()} {
		if found, err := Preview(proclist.ID{PID: pid}); err == nil {
			t.Errorf("pid %d: it would end %+v", pid, found)
		}
	}
}

func TestTreeKilledInTheMiddleOfItsStarts(t *testing.T) {
	for _, strategy := range []Strategy{Job, Job, Job, Job, Job, Walk, Walk} {
		tree := winStart(t, winRole("brood"), strategy)
		winEventually(t, "a child", func() bool { return len(winMust(tree.Processes())(t)) > 1 })
		if report := winMust(tree.Kill())(t); len(report.Survivors) > 0 {
			t.Errorf("%v: %+v", strategy, report)
		}
		// Until Close, our handle keeps the root's pid from meaning anything else.
		root := winMust(proclist.Find(tree.PID()))(t)
		for _, p := range winMust(proclist.Snapshot())(t).All() {
			if p.Parent == root.PID && p.Start >= root.Start && !kernel.Exited(p.ID) {
				t.Errorf("%v lost %+v", strategy, p)
				_, _ = Kill(p.ID)
			}
		}
	}
}

func TestEveryShapeOnWindows(t *testing.T) {
	walkLoses := []string{"orphan", "orphan-own-group", "daemon", "daemon-no-env", "hopper", "breakaway"}
	for _, shape := range shapes.Available() {
		for _, strategy := range []Strategy{Job, Walk} {
			if strategy == Walk && slices.Contains(walkLoses, shape.Name) {
				continue
			}
			t.Run(shape.Name+"/"+strategy.String(), func(t *testing.T) {
				w := winWitness(t)
				tree := winStart(t, winMust(w.Command(t.Context(), shapes.Spec{Shape: shape.Name, Size: 4}))(t), strategy)
				if winMust(0, w.Grown(t.Context()))(t); w.Gone() {
					t.Fatal("there was nothing to kill")
				}
				if report := winMust(tree.Kill())(t); len(report.Survivors) > 0 || winSurvivors(t, w) > 0 {
					t.Errorf("after %+v", report)
				}
			})
		}
	}
}
