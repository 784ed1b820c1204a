package stress

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/internal/cgrouppath"
	"github.com/atfrun/atfrun/testdata/testenv"
)

// limits put a command under a limit that t_mixed's gluttons can reach, by the resource's name.
var limits = map[string]func(*rig, *exec.Cmd) *exec.Cmd{
	"processes": func(r *rig, cmd *exec.Cmd) *exec.Cmd { return r.startInCgroup(cmd, "pids", 200, "pids.max") },
	"memory": func(r *rig, cmd *exec.Cmd) *exec.Cmd {
		return r.startInCgroup(cmd, "memory", 300<<20, "memory.max", "memory.limit_in_bytes")
	},
	"space": func(r *rig, cmd *exec.Cmd) *exec.Cmd {
		testenv.Root(r)
		if err := unix.Mount("none", r.path("tmp"), "tmpfs", 0, "size=8m"); err != nil {
			r.Skipf("cannot mount a small disk: %v", err)
		}
		r.Cleanup(func() { r.must(unix.Unmount(r.path("tmp"), unix.MNT_DETACH)) })
		return cmd
	},
}

// startInCgroup starts cmd in a new cgroup, with the limit in whichever of the files that has.
func (r *rig) startInCgroup(cmd *exec.Cmd, controller string, limit int, files ...string) *exec.Cmd {
	testenv.Root(r)
	table, err := cgrouppath.Read()
	lineage := table.Lineage(controller)
	if err != nil || len(lineage) == 0 {
		r.Skipf("no cgroup has the %s controller", controller)
	}
	dir := filepath.Join(lineage[0], "stress"+strconv.Itoa(os.Getpid()))
	if err := os.Mkdir(dir, 0o755); err != nil {
		r.Skipf("cannot make a cgroup: %v", err)
	}
	r.Cleanup(func() { r.eventually("the cgroup is empty", func() bool { return os.Remove(dir) == nil }) })
	set := func(file string, value int) bool {
		return os.WriteFile(filepath.Join(dir, file), []byte(strconv.Itoa(value)), 0) == nil
	}
	if !slices.ContainsFunc(files, func(file string) bool { return set(file, limit) }) {
		r.Skipf("this cgroup does not pass on the %s controller", controller)
	}
	_ = set("memory.swap.max", 0) || set("memory.swappiness", 0)

	// A guest cannot move itself, so it waits to be moved.
	moved, err := under("read -r _", cmd).StdinPipe()
	r.must(err, cmd.Start())
	defer moved.Close()
	if !set("cgroup.procs", cmd.Process.Pid) {
		r.Fatal("cannot move a process to the new cgroup")
	}
	fmt.Fprintln(moved)
	return cmd
}

// besideAGlutton runs a case that uses up the resource, beside the first of twenty others.
// It returns that one's result.
func (r *rig) besideAGlutton(resource, first string, limit func(*rig, *exec.Cmd) *exec.Cmd) storedCase {
	names := []string{"glutton." + resource + ".0", first + "." + resource + ".0"}
	for i := 1; i < 20; i++ {
		names = append(names, fmt.Sprintf("needy.%s.%d", resource, i))
	}
	r.declare(0, names...)
	status := 0
	if first == "mistaken" {
		status = 1
	}
	r.exits(status, limit(r, r.test("-j", "2")))
	r.wantNothingLeft()
	r.wantRightResults(len(names))
	cases := r.report().Cases
	r.wantOnlyCulprit(cases, names[0])
	at := slices.IndexFunc(cases, func(c storedCase) bool { return c.name() == names[1] })
	if at < 0 {
		r.FailNow()
	}
	return cases[at]
}

func (r *rig) wantOnlyCulprit(cases []storedCase, culprit string) {
	r.Helper()
	for _, c := range cases {
		if isBlamed := c.wasTold(": it held "); isBlamed != (c.name() == culprit) {
			r.Errorf("%s has the warnings %q\n%s", c.ID, c.Warnings, r.log())
		}
	}
}

func (c storedCase) wasTold(words string) bool {
	return slices.ContainsFunc(c.Warnings, func(warning string) bool { return strings.Contains(warning, words) })
}

func (r *rig) wantRunAgainAlone(c storedCase) {
	r.Helper()
	if log := r.log(); !c.wasTold("it ran alone") || !strings.Contains(log, "retry: "+c.ID) || !strings.Contains(log, "warning: t:glutton.") {
		r.Errorf("%s did not run again, or was not told whose fault that was:\n%s", c.ID, log)
	}
}

func TestManySmallChildrenUseUpTheMemory(t *testing.T) {
	testenv.SpareFromOOMKiller(t)
	asEachUser(t, func(r *rig) { r.besideAGlutton("memory", "needy", limits["memory"]) })
}

func TestCaseUsesUpTheProcessesForAMoment(t *testing.T) {
	asEachUser(t, func(r *rig) { r.wantRunAgainAlone(r.besideAGlutton("processes", "needy", limits["processes"])) })
	t.Run("under ulimit", func(t *testing.T) {
		testenv.Root(t)
		// The limit counts all of a user's processes, and other tests may be running the guest's.
		r := newRig(t, &syscall.Credential{Uid: guest + 1, Gid: guest})
		r.wantRunAgainAlone(r.besideAGlutton("processes", "needy", func(_ *rig, cmd *exec.Cmd) *exec.Cmd {
			return under(testenv.Peer(t, "prlimit")+" --pid $$ --nproc=200", cmd)
		}))
	})
}

func TestCaseFillsASmallDisk(t *testing.T) {
	asEachUser(t, func(r *rig) { r.wantRunAgainAlone(r.besideAGlutton("space", "needy", limits["space"])) })
}

func TestManyJobsUnderALimitOnProcesses(t *testing.T) {
	asEachUser(t, func(r *rig) {
		var names []string
		for i := range 96 {
			names = append(names, fmt.Sprint("nap.", i))
		}
		r.declare(0, names...)
		r.exits(0, r.startInCgroup(r.test("-j", "96"), "pids", 1024, "pids.max"))
		r.wantNothingLeft()
		r.wantRightResults(len(names))
	})
}

func TestShortageHidesNoFailure(t *testing.T) {
	t.Run("a neighbour's failure", func(t *testing.T) {
		r := newRig(t, nil)
		r.wantRunAgainAlone(r.besideAGlutton("processes", "mistaken", limits["processes"]))
	})
	t.Run("a neighbour's skip", func(t *testing.T) {
		r := newRig(t, nil)
		r.wantRunAgainAlone(r.besideAGlutton("processes", "meek", limits["processes"]))
	})
	t.Run("the end of a listing", func(t *testing.T) {
		r := newRig(t, nil)
		// Like a Go test binary, it does not notice that its output is lost.
		r.must(os.WriteFile(r.path("t"), []byte(`#!/bin/sh
			[ "$1" = -l ] || { echo passed >"${1#-r}"; exit; }
			printf 'Content-Type: application/X-atf-tp; version="1"\n\nident: kept\n'
			exec 2>/dev/null
			cat /dev/zero >filler
			printf 'descr: %100000s\n\nident: lost\n' long || true`), 0o755))
		r.exits(1, limits["space"](r, r.test()))
		if cases := r.report().Cases; len(cases) != 1 || !strings.Contains(cases[0].Reason, "may be cut short") {
			r.Errorf("got %+v", cases)
		}
	})
	t.Run("a culprit that would pass next time", func(t *testing.T) {
		r := newRig(t, nil)
		r.declare(0, "nap.0", "runaway.space.0")
		r.exits(1, limits["space"](r, r.test("-j", "2")))
		r.wantRightResults(2)
		r.wantOnlyCulprit(r.report().Cases, "runaway.space.0")
	})
}
