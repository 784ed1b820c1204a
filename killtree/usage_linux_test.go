package killtree_test

import (
	"os/exec"
	"syscall"
	"testing"

	"github.com/atfrun/atfrun/killtree"
)

func TestCgroupEnforcesLimits(t *testing.T) {
	if inside(t) {
		hog()
		return
	}
	needs(t, killtree.Cgroup)
	needsSupervisor(t)
	supervisor := must(killtree.NewSupervisor(killtree.Cgroup | killtree.Reaper))(t)
	defer supervisor.Close()
	if supervisor.SetLimits(killtree.Limits{Memory: hogMemory / 2}) != killtree.Cgroup {
		t.Skip("this cgroup does not pass on the memory and pids controllers")
	}
	run := func(cmd *exec.Cmd) (syscall.WaitStatus, killtree.Usage) {
		status := must(must(supervisor.Start(cmd))(t).Wait())(t)
		return status, must(supervisor.Kill())(t).Usage
	}
	for range 2 {
		if status, usage := run(again(t)); status.Signal() != syscall.SIGKILL || !usage.OverMemory || usage.PeakMemory >= hogMemory {
			t.Errorf("the hog: %v, %+v", status, usage)
		}
		if status, usage := run(sh(":")); status != 0 || usage.OverMemory {
			t.Errorf("the command after it: %v, %+v", status, usage)
		}
	}
	supervisor.SetLimits(killtree.Limits{Processes: 2})
	status, usage := run(sh(`i=0; while [ $i -lt 1100 ]; do sleep 600 & i=$((i + 1)); done`))
	if status == 0 || !usage.OverProcesses {
		t.Errorf("1,100 forks: %v, %+v", status, usage)
	}
}

// A cgroup that holds processes cannot pass its controllers on, so they must move.
func TestLimitsInACgroupOfOurOwn(t *testing.T) {
	needs(t, killtree.Cgroup)
	needsSupervisor(t)
	limits := killtree.Limits{Memory: 1 << 30}
	if inside(t) {
		for range 2 {
			if enforcer := start(t, exec.Command("sleep", "600"), killtree.Cgroup).SetLimits(limits); enforcer != killtree.Cgroup {
				t.Errorf("enforced by %v", enforcer)
			}
		}
		return
	}
	if start(t, exec.Command("sleep", "600"), killtree.Cgroup).SetLimits(limits) != killtree.Cgroup {
		t.Skip("this cgroup does not pass on the memory and pids controllers")
	}
	cmd := again(t)
	cmd.Stdout = t.Output()
	check(t, start(t, cmd, killtree.Cgroup).Wait())
}
