package stress

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/atfrun/atfrun/testdata/testenv"
)

var innocents = []string{"careless.0", "trapping.0", "daemon.0", "rude.0", "pass.0"}

func TestEveryLeakIsNamedAndNothingSurvives(t *testing.T) {
	asEachUser(t, func(r *rig) {
		names := append(casesOf("leak", shapes...), innocents...)
		r.declare(0, names...)

		r.exits(0, r.test("--strategy", "group", "t:leak.daemon.0"))
		if len(r.survivors()) == 0 {
			r.Fatal("the daemon did not outlive a group kill, so this proves nothing")
		}
		r.endSurvivors()

		r.exits(0, r.test("-j", "8"))
		r.wantNothingLeft()
		r.wantRightResults(len(names))
	})
}

// hangAll starts a run in which every tree has grown, and none times out by itself.
func (r *rig) hangAll(names []string, args ...string) *exec.Cmd {
	r.declare(300, names...)
	cmd := r.test(append(args, "-j", strconv.Itoa(len(names)))...)
	r.must(cmd.Start())
	r.Cleanup(func() { _ = cmd.Process.Kill() })
	r.eventually("every tree has grown", func() bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !r.grown(name) })
	})
	return cmd
}

func TestNothingSurvivesAnInterrupt(t *testing.T) {
	asEachUser(t, func(r *rig) {
		cmd := r.hangAll(append(casesOf("hang", shapes...), "nested.daemon-no-env.0"))
		r.must(cmd.Process.Signal(unix.SIGTERM))
		r.exits(-1, cmd)
		r.wantNothingLeft()
	})
}

func TestNothingSurvivesADeadline(t *testing.T) {
	asEachUser(t, func(r *rig) {
		names := append(casesOf("hang", "daemon-no-env", "hopper", "storm", "dead-leader"), "nested.daemon-no-env.0")
		// On a slow machine the deadline may come before the trees have grown.
		for limit := 1; slices.ContainsFunc(names, func(name string) bool { return !r.grown(name) }) && !r.Failed(); limit *= 2 {
			r.declare(limit, names...)
			r.exits(1, r.test("-j", "5"))
			r.wantNothingLeft()
		}
		r.wantRightResults(len(names))
	})
}

func TestNothingSurvivesTheRunnersDeath(t *testing.T) {
	asEachUser(t, func(r *rig) {
		cmd := r.hangAll(casesOf("hang", "daemon-no-env", "hopper", "storm", "stopped"))
		cgroup := r.cgroupOf("hang.storm.0")
		r.must(unix.Kill(-cmd.Process.Pid, unix.SIGKILL))
		r.exits(-1, cmd)
		r.eventually("the supervisors have done their work", func() bool { return len(r.survivors()) == 0 })
		r.wantNothingLeft()
		if _, err := os.Stat(cgroup); err == nil {
			r.Errorf("%s is left", cgroup)
		}
		if r.report().Complete {
			r.Error("the run reads as complete")
		}
	})
}

// cgroupOf returns the directory of the cgroup that atfrun made for a case, or "".
func (r *rig) cgroupOf(name string) string {
	pids, _ := os.ReadFile(r.path("marks/" + name))
	membership, _ := os.ReadFile("/proc/" + strings.Fields(string(pids))[0] + "/cgroup")
	own, _ := os.ReadFile("/proc/self/cgroup")
	_, path, _ := strings.Cut(strings.TrimSpace(string(membership)), "0::")
	if string(own) == string(membership) {
		return ""
	}
	for _, mount := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		if _, err := os.Stat(mount + path); err == nil {
			return mount + path
		}
	}
	return ""
}

func TestRunGoesOnWhenASupervisorDies(t *testing.T) {
	asEachUser(t, func(r *rig) {
		names := append(casesOf("parricide", "daemon-no-env", "hopper", "storm"), innocents...)
		r.declare(0, names...)
		r.exits(1, r.test("-j", "2"))
		r.wantNothingLeft()
		r.wantRightResults(len(names))
		if !strings.Contains(r.log(), "the supervisor process died (signal 9)") {
			r.Errorf("the cause is not given:\n%s", r.log())
		}
	})
}

func TestAsPid1WithReadOnlyCgroups(t *testing.T) {
	testenv.Root(t)
	r := newRig(t, nil)
	names := append(casesOf("leak", "daemon-no-env", "hopper"), "parricide.daemon.0", "daemon.0")
	r.declare(0, names...)
	cmd := under(`mount -t proc proc /proc
		for point in $(awk '$3 == "cgroup2" { print $2 }' /proc/mounts); do mount -o remount,bind,ro "$point"; done`, r.test())
	cmd.SysProcAttr.Cloneflags, cmd.SysProcAttr.Unshareflags = unix.CLONE_NEWPID, unix.CLONE_NEWNS
	r.exits(1, cmd)
	r.wantNothingLeft()
	r.wantRightResults(len(names))
	if strategy := r.report().Cases[0].Strategy; strategy != "reaper" {
		r.Errorf("the strategy was %s", strategy)
	}
}

func TestChildOlderThanTheRunnerIsSpared(t *testing.T) {
	r := newRig(t, nil)
	r.declare(0, "parricide.daemon.0")
	r.exits(1, under("sleep 60 & echo $! >elder", r.test("--strategy", "reaper")))
	elder, err := os.ReadFile(r.path("elder"))
	r.must(err)
	if left := r.survivors(); len(left) != 1 || strconv.Itoa(left[0]) != strings.TrimSpace(string(elder)) {
		r.Errorf("left running: %v, want only %s", left, elder)
	}
	r.endSurvivors()
}
