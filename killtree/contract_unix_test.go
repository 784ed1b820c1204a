//go:build unix

package killtree_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/killtree/internal/kernel"
	"github.com/atfrun/atfrun/killtree/internal/shapes"
	"github.com/atfrun/atfrun/proclist"
	"github.com/atfrun/atfrun/testdata/testenv"
)

const portable = killtree.Group | killtree.Walk | killtree.Marker

// A promise says what a strategy does to each shape. It ends those not named.
type promise struct {
	strategy killtree.Strategy
	leak     bool
	// loses are the controls: each shows that a stronger strategy had work to do.
	loses string
	// unsure are races that it may win or lose, and are not tried.
	unsure string
	// mayWarn allows it to lose a tree, provided that the report has a warning.
	mayWarn bool
}

const (
	// withoutEnviron are the daemons that only a mark in a limit, or a container, gives away.
	withoutEnviron  = "daemon-no-env spawned low-limits"
	leavingTheGroup = "own-group own-session orphan-own-group daemon hopper job-control " +
		"wakers stopped vfork threads dead-leader subreaper disguised sibling " + withoutEnviron
)

// marksByLimit reports whether the marker strategy has its second mark here.
func marksByLimit() bool {
	_, err := kernel.MarkLimit(os.Getpid())
	return err == nil && supervised() && !kernel.LimitMark.Disabled()
}

// marksByDescriptor reports whether the marker strategy finds the holders of a descriptor here.
func marksByDescriptor() bool {
	_, err := kernel.PipeLister()
	return err == nil && supervised() && killtree.Reaper.Check() != nil && killtree.Track.Check() != nil
}

func promises() []promise {
	unmarked, unsure := withoutEnviron, "hopper"
	switch {
	case marksByDescriptor():
		unmarked = ""
	case marksByLimit():
		unmarked = "low-limits"
	case kernel.CheckLineage() == nil:
		unsure += " " + withoutEnviron
	}
	// FreeBSD fails to read a few environments, depending on where the stack lies.
	mayWarn := runtime.GOOS == "freebsd" && !marksByLimit()
	return []promise{
		{strategy: killtree.Group, loses: leavingTheGroup},
		{strategy: killtree.Group, leak: true, loses: leavingTheGroup, unsure: "stopped"},
		{strategy: killtree.Walk, loses: "orphan orphan-own-group daemon hopper sibling " + withoutEnviron},
		{strategy: portable, loses: unmarked, unsure: unsure, mayWarn: mayWarn},
		{strategy: portable, leak: true, loses: unmarked, unsure: unsure, mayWarn: mayWarn},
		{strategy: killtree.Reaper},
		{strategy: killtree.Reaper, leak: true},
		{strategy: killtree.Cgroup},
		{strategy: killtree.Cgroup, leak: true},
		{strategy: killtree.Reaper | killtree.Cgroup},
		{strategy: killtree.Track, loses: "spawned"},
		{strategy: killtree.Track, leak: true, loses: "spawned"},
		{strategy: killtree.Track | killtree.Marker},
		{strategy: killtree.Track | killtree.Marker, leak: true},
	}
}

func TestContractOnEveryShape(t *testing.T) {
	for _, p := range promises() {
		t.Run(p.strategy.String()+map[bool]string{true: " leaking"}[p.leak], func(t *testing.T) {
			needs(t, p.strategy) // it may fork, so it goes before the parallel part: see forkMu
			t.Parallel()
			unharmed := startBystander(t)
			for _, shape := range shapes.Available() {
				if !slices.Contains(strings.Fields(p.unsure), shape.Name) {
					t.Run(shape.Name, func(t *testing.T) { p.hold(t, shape.Name) })
				}
			}
			unharmed()
		})
	}
}

func (p promise) hold(t *testing.T, shape string) {
	tree, witness := grow(t, p.strategy, shapes.Spec{Shape: shape, Size: 7, Leak: p.leak})
	report := must(tree.Kill())(t)
	gone := witness.Gone()
	survivors := must(witness.Survivors())(t)
	if shape == "hopper" && runtime.GOOS == "netbsd" {
		awaitInitsReaping(t)
	}
	if slices.Contains(strings.Fields(p.loses), shape) {
		if survivors == 0 {
			t.Error("nothing escaped, so this shape no longer tells the strategies apart")
		}
		return
	}
	if p.mayWarn && survivors > 0 && len(report.Warnings) > 0 {
		t.Logf("lost, with the warnings %q", report.Warnings)
		return
	}
	if !gone || survivors > 0 || len(report.Survivors) > 0 {
		t.Errorf("gone when Kill returned: %v; the witness counts %d survivors, the report %v", gone, survivors, report.Survivors)
	}
	if shape != "hopper" && len(report.Killed) == 0 {
		t.Error("the report names nothing as killed")
	}
}

// awaitInitsReaping waits until the zombies that init has now are gone. On NetBSD a hopper
// never sleeps, and so can starve init until they leave no room for the next tree.
func awaitInitsReaping(t *testing.T) {
	for _, p := range must(proclist.Snapshot())(t).All() {
		if p.Parent == 1 && p.State == proclist.Zombie {
			eventually(t, "init has reaped its zombies", func() bool {
				now, err := proclist.Find(p.PID)
				return err != nil || now.State != proclist.Zombie
			})
		}
	}
}

// The manual names this tree as the one that escapes on NetBSD.
func TestSpawnedDaemonThatDropsEveryMarkEscapes(t *testing.T) {
	tree, witness := grow(t, killtree.Track|killtree.Marker, shapes.Spec{Shape: "spawned-low-limits", Size: 3})
	if check(t, tree.Close()); must(witness.Survivors())(t) == 0 {
		t.Error("it was ended, so the manual is out of date")
	}
}

func TestContractReportNamesEachProcessOnce(t *testing.T) {
	for _, strategy := range append(killtree.Strategies(), killtree.Auto) {
		t.Run(strategy.String(), func(t *testing.T) {
			tree, witness := grow(t, strategy, shapes.Spec{Shape: "bushy", Size: 15})
			want := slices.Sorted(slices.Values(witness.PIDs()))
			listed := must(tree.Processes())(t)
			if listed[0].PID != tree.PID() || !slices.Equal(sortedPIDs(listed), want) {
				t.Errorf("listed %v, want %v with %d first", listed, want, tree.PID())
			}
			report := must(tree.Kill())(t)
			if got := sortedPIDs(report.Killed); !slices.Equal(got, want) || report.Elapsed <= 0 {
				t.Errorf("killed %v in %v, want %v", got, report.Elapsed, want)
			}
			// A caller tells a leak from a process that was leaving anyway by this.
			for _, p := range report.Killed {
				if p.State >= proclist.Exiting {
					t.Errorf("%d was alive until the kill, but is reported as %v", p.PID, p.State)
				}
			}
		})
	}
}

// A dying parent may reap a child that was killed with it, and then nothing is left
// of the child to describe. One inside wait seldom does. This one, which ignores
// SIGCHLD and has memory to free, nearly always does.
func TestReportNamesChildrenThatADyingParentReaps(t *testing.T) {
	const children = 20
	perl := testenv.Peer(t, "perl")
	for _, strategy := range []killtree.Strategy{
		killtree.Auto, killtree.Group, killtree.Walk, killtree.Reaper, killtree.Cgroup, killtree.Group | killtree.Reaper,
	} {
		t.Run(strategy.String(), func(t *testing.T) {
			cmd := exec.Command(perl, "-le", `$| = 1; $SIG{CHLD} = "IGNORE";
				@pids = map { fork || exec "sleep", 60 } 1 .. shift;
				$ballast = "x" x (32 << 20); print for @pids; sleep 60`, strconv.Itoa(children))
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			started := pipeFrom(t, cmd)
			tree := start(t, cmd, strategy)
			output, want := started(), []int{tree.PID()}
			for range children {
				want = append(want, readProcess(t, output).PID)
			}
			slices.Sort(want)
			if got := sortedPIDs(must(tree.Kill())(t).Killed); !slices.Equal(got, want) {
				t.Errorf("named %v, want %v", got, want)
			}
		})
	}
}

func sortedPIDs(processes []proclist.Process) (pids []int) {
	for _, p := range processes {
		pids = append(pids, p.PID)
	}
	slices.Sort(pids)
	return pids
}

func TestContractWalkOutrunsAForkingParent(t *testing.T) {
	for run := range 20 {
		tree, witness := grow(t, killtree.Walk, shapes.Spec{Shape: "storm", Size: 10})
		must(tree.Kill())(t)
		if survivors := must(witness.Survivors())(t); survivors > 0 {
			t.Fatalf("run %d lost %d processes", run, survivors)
		}
	}
}

func TestContractLeavesTheNeighbourAlone(t *testing.T) {
	spec := shapes.Spec{Shape: "daemon", Size: 4}
	first, firstWitness := grow(t, killtree.Auto, spec)
	second, secondWitness := grow(t, killtree.Auto, spec)
	before := must(second.Processes())(t)
	check(t, first.Close())
	if !firstWitness.Gone() {
		t.Error("the first tree is still there")
	}
	if survivors := must(secondWitness.Survivors())(t); survivors != len(before) || survivors != spec.Size {
		t.Errorf("%d of the second tree's %d processes are left", survivors, len(before))
	}
}

// The outer kill freezes the inner supervisor, and so must find the inner tree by itself.
func TestNestedTreesAreEndedFromEitherLevel(t *testing.T) {
	if inside(t) {
		argv := strings.Split(os.Getenv("ARGV"), "\n")
		sibling := start(t, exec.Command(argv[0], argv[1:]...), killtree.Auto)
		inner, witness := grow(t, killtree.Auto, shapes.Spec{Shape: os.Getenv("SHAPE"), Size: 3})
		if check(t, inner.Close()); witness.Gone() {
			fmt.Println("ended")
		}
		<-sibling.Done()
		return
	}
	for _, shape := range shapes.Available() {
		if !slices.Contains(strings.Fields(withoutEnviron), shape.Name) {
			continue
		}
		if must(killtree.Auto.Resolve())(t) == portable && !marksByDescriptor() {
			needs(t, killtree.Reaper|killtree.Track) // fails if CI expects either
			t.Skip("auto cannot hold these trees here")
		}
		witness := newWitness(t)
		argv := must(witness.Argv(shapes.Spec{Shape: shape.Name, Size: 4}))(t)
		cmd := again(t, "ARGV="+strings.Join(argv, "\n"), "SHAPE="+shape.Name, "TMPDIR="+t.TempDir())
		started := pipeFrom(t, cmd)
		outer := start(t, cmd, killtree.Auto)
		awaitGrowth(t, witness)
		if line := must(started().ReadString('\n'))(t); line != "ended\n" {
			t.Fatalf("%s: the inner run printed %q", shape.Name, line)
		}
		listed := sortedPIDs(must(outer.Processes())(t))
		for _, pid := range witness.PIDs() {
			if !slices.Contains(listed, pid) {
				t.Errorf("%s: pid %d is unknown to the outer tree, or was killed with its sibling", shape.Name, pid)
			}
		}
		if check(t, outer.Close()); !witness.Gone() {
			t.Errorf("%s: the inner tree outlived the outer", shape.Name)
		}
	}
}

func TestWithoutInit(t *testing.T) {
	t.Parallel()
	passes(t, testBinary(t, "^TestContract", withoutInit+"=1"))
}

// macOS has only snapshots of the whole table to go by.
func TestAsOnMacOS(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has anything else to go by")
	}
	t.Parallel()
	passes(t, testBinary(t, "^TestContract|^TestNestedTrees", kernel.DisableVariable+"=pidfd,children,cgroup,reaper"))
}

func TestReaperWithoutPidfdsOrChildrenFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has them")
	}
	needs(t, killtree.Reaper)
	t.Parallel()
	passes(t, testBinary(t, "^TestContractOnEveryShape$/^reaper$", kernel.DisableVariable+"=pidfd,children"))
}
