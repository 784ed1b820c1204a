//go:build linux || freebsd

package killtree_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
)

func TestStoppedSupervisorEndsItsTreeWhenItsOwnerDies(t *testing.T) {
	if inside(t) {
		child := must(newSupervisor(t, killtree.Auto).Start(exec.Command("sleep", "60")))(t)
		supervisor, sleeper := supervisorOf(t, child), must(proclist.Find(child.PID()))(t)
		fmt.Println(supervisor.PID, supervisor.Start, sleeper.PID, sleeper.Start)
		stop(t, supervisor)
		check(t, unix.Kill(os.Getpid(), unix.SIGKILL))
	}
	needsSupervisor(t)
	owner := again(t)
	started := pipeFrom(t, owner)
	check(t, owner.Start())
	var supervisor, sleeper proclist.ID
	must(fmt.Fscan(started(), &supervisor.PID, &supervisor.Start, &sleeper.PID, &sleeper.Start))(t)
	_ = owner.Wait()
	if !kernel.Poll(time.Now().Add(patience), func() bool { return kernel.Exited(sleeper) }) {
		t.Error("the tree outlived its owner")
		_ = kernel.Signal(supervisor, unix.SIGCONT)
	}
}

func TestAdoptingOwnerEndsAnyTreeOfADeadSupervisor(t *testing.T) {
	if !inside(t) {
		passes(t, again(t))
		return
	}
	endsStealth := func() bool {
		supervisor := newSupervisor(t, killtree.Reaper)
		child, witness := growIn(t, supervisor, shapes.Spec{Shape: "daemon-no-env", Size: 4})
		check(t, kernel.Signal(supervisorOf(t, child), unix.SIGKILL))
		<-child.Done()
		_, _ = supervisor.Kill()
		return must(witness.Survivors())(t) == 0
	}
	if endsStealth() {
		t.Fatal("it was ended without adoption, so this proves nothing")
	}
	killtree.AdoptOrphans()
	_, neighbour := growIn(t, newSupervisor(t, killtree.Reaper), shapes.Spec{Shape: "daemon-no-env", Size: 4})
	if !endsStealth() {
		t.Error("the daemon outlived its supervisor")
	}
	for _, shape := range []string{"daemon-no-env", "hopper", "subreaper"} {
		witness := newWitness(t)
		cmd := shapeCommand(t, witness, shapes.Spec{Shape: shape, Size: 4})
		tree := start(t, cmd, killtree.Reaper)
		awaitGrowth(t, witness)
		check(t, cmd.Process.Kill())
		if err := tree.Wait(); !errors.Is(err, killtree.ErrSupervisorDied) || must(witness.Survivors())(t) > 0 {
			t.Errorf("%s outlived its stand-in, or Wait returned %v", shape, err)
		}
	}
	if left := must(neighbour.Survivors())(t); left != 4 {
		t.Errorf("%d of the other slot's 4 processes are left", left)
	}
}

func TestReaperNamesEveryLinkOfALongChain(t *testing.T) {
	needsSupervisor(t)
	cmd := sh(`chain() { if [ $1 = 0 ]; then exec sleep 60; fi; chain $(($1 - 1)) & exec sleep 60; }; chain 39`)
	tree := start(t, cmd, killtree.Reaper)
	var links []proclist.Process
	eventually(t, "the chain is whole", func() bool {
		links = must(tree.Processes())(t)
		return len(links) == 40
	})
	if got, want := sortedPIDs(must(tree.Kill())(t).Killed), sortedPIDs(links); !slices.Equal(got, want) {
		t.Errorf("killed %v, want %v", got, want)
	}
	if i := slices.IndexFunc(links, func(p proclist.Process) bool { return !kernel.Exited(p.ID) }); i >= 0 {
		t.Errorf("%v survived", links[i])
	}
}

// On FreeBSD a reaper that has exited keeps its orphans until it is reaped.
func TestOrphanOfAnUnreapedReaperIsNamed(t *testing.T) {
	if os.Getenv("INNER_REAPER") != "" {
		check(t, kernel.BecomeSubreaper())
		orphan := exec.Command("sleep", "60")
		orphan.Env = []string{}
		check(t, orphan.Start())
		fmt.Printf("%d\n%d\n", orphan.Process.Pid, os.Getpid())
		syscall.Exit(0)
	}
	if !inside(t) {
		passes(t, again(t))
		return
	}
	killtree.AdoptOrphans()
	for _, supervisorDies := range []bool{false, true} {
		inner := again(t, "INNER_REAPER=1")
		// The pipe holds it back until its parent is a program that never waits.
		cmd := sh(`(read line <&3; exec "$@") & exec sleep 60`, inner.Args...)
		hold, release, err := os.Pipe()
		check(t, err)
		cmd.Env, cmd.ExtraFiles = inner.Env, []*os.File{hold}
		started := pipeFrom(t, cmd)
		tree := start(t, cmd, killtree.Reaper)
		eventually(t, "the parent sleeps", func() bool { return must(proclist.Find(tree.PID()))(t).Name == "sleep" })
		_, _ = hold.Close(), release.Close()
		output := started()
		orphan, reaper := readProcess(t, output), readProcess(t, output)
		eventually(t, "the inner reaper has exited", func() bool { return kernel.Exited(reaper.ID) })

		want := slices.Sorted(slices.Values([]int{tree.PID(), orphan.PID}))
		if got := sortedPIDs(must(tree.Processes())(t)); !slices.Equal(got, want) {
			t.Errorf("listed %v, want %v", got, want)
		}
		if supervisorDies {
			check(t, cmd.Process.Kill())
			<-tree.Done()
		}
		report, err := tree.Kill()
		if !slices.Equal(sortedPIDs(report.Killed), want) || !kernel.Exited(orphan.ID) || (err != nil) != supervisorDies {
			t.Errorf("with a supervisor that dies (%v): killed %v, want %v; %v", supervisorDies, report.Killed, want, err)
		}
	}
}
