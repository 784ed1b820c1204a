//go:build linux || freebsd || netbsd

package stress

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

var innocents = []string{"careless.0", "trapping.0", "daemon.0", "rude.0", "pass.0"}

func TestEveryLeakIsNamedAndNothingSurvives(t *testing.T) {
	asEachUser(t, func(r *rig) {
		names := append(casesOf("leak", shapes()...), innocents...)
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
	// On one slow processor the storms starve the other trees, so each gets its own time to grow.
	for waiting := slices.Clone(names); len(waiting) > 0; waiting = slices.DeleteFunc(waiting, r.grown) {
		r.eventually("one more of these has grown: "+strings.Join(waiting, " "), func() bool { return slices.ContainsFunc(waiting, r.grown) })
	}
	return cmd
}

func TestNothingSurvivesAnInterrupt(t *testing.T) {
	asEachUser(t, func(r *rig) {
		cmd := r.hangAll(append(casesOf("hang", shapes()...), "nested.daemon-no-env.0"))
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
			for _, name := range names { // only the last run's results are checked, so only its trees count
				_ = os.Remove(r.path("marks/" + name))
			}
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

func TestChildOlderThanTheRunnerIsSpared(t *testing.T) {
	r := newRig(t, nil)
	r.declare(0, "parricide.daemon.0")
	strategy := "reaper"
	if runtime.GOOS == "netbsd" {
		strategy = "auto"
	}
	r.exits(1, under("sleep 60 & echo $! >elder", r.test("--strategy", strategy)))
	elder, err := os.ReadFile(r.path("elder"))
	r.must(err)
	if left := r.survivors(); len(left) != 1 || strconv.Itoa(left[0]) != strings.TrimSpace(string(elder)) {
		r.Errorf("left running: %v, want only %s", left, elder)
	}
	r.endSurvivors()
}
