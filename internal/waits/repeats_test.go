package waits

import (
	"slices"
	"testing"

	"github.com/atfrun/atfrun/internal/treesize"
	"github.com/atfrun/atfrun/proclist"
)

// sleepers returns a tree of 300 processes that are all alike. The pid of each is its index plus 1.
func sleepers(parentOf func(pid int) int) (processes []proclist.Process, waitingIn []string) {
	for pid := 1; pid <= 300; pid++ {
		processes = append(processes, proclist.Process{ID: proclist.ID{PID: pid}, Parent: parentOf(pid), Name: "w", State: proclist.Sleeping, Threads: 1})
	}
	return processes, slices.Repeat([]string{"nanosleep"}, len(processes))
}

func fan(pid int) int { return min(pid-1, 1) }

// outsideCrowds returns the pids of the processes that are read whatever their crowd waits for.
func outsideCrowds(processes []proclist.Process, waitingIn []string) (pids []int) {
	crowds := crowdsAmong(processes, waitingIn)
	for _, p := range processes {
		if !slices.ContainsFunc(crowds, func(c crowd) bool { return slices.Contains(c.processes[treesize.MaxSimilar:], p) }) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func TestWhatDiffersIsInNoCrowd(t *testing.T) {
	processes, waitingIn := sleepers(fan)
	processes[100].Name, processes[110].State, processes[120].Parent = "other", proclist.Stopped, 2
	waitingIn[130] = "pipe_read"
	if got, want := outsideCrowds(processes, waitingIn), []int{1, 2, 3, 4, 101, 111, 121, 131}; !slices.Equal(got, want) {
		t.Errorf("the processes to read are %v, want %v", got, want)
	}
}

func TestWhatMayDifferUnseenIsInNoCrowd(t *testing.T) {
	for name, change := range map[string]func(*proclist.Process, *string){
		"threads":      func(p *proclist.Process, _ *string) { p.Threads = 2 },
		"running":      func(p *proclist.Process, _ *string) { p.State = proclist.Running },
		"unknown wait": func(_ *proclist.Process, waitingIn *string) { *waitingIn = "" },
	} {
		processes, waitingIn := sleepers(fan)
		for i := range processes {
			change(&processes[i], &waitingIn[i])
		}
		if crowds := crowdsAmong(processes, waitingIn); len(crowds) > 0 {
			t.Errorf("%s: there are %d crowds", name, len(crowds))
		}
	}
}

func TestAChainIsACrowdOnlyBelowWhatIsDrawn(t *testing.T) {
	processes, waitingIn := sleepers(func(pid int) int { return pid - 1 })
	waitingIn[299] = "pipe_read"
	got := outsideCrowds(processes, waitingIn)
	if last := treesize.MaxLevels + treesize.MaxSimilar; len(got) != last+1 || got[last-1] != last || got[last] != 300 {
		t.Errorf("the processes to read are %v, want the first %d and 300", got, last)
	}
}
