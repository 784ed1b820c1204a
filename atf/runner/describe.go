package runner

import (
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// describedAtMost is the number of processes past which a census only counts.
	describedAtMost = 1000
	// argvAtMost is how many bytes of a process's arguments are kept.
	argvAtMost = 8 << 10
	// describeBound is for a whole census. Reading the arguments of a process
	// that is stuck in the kernel can get the reader stuck too.
	describeBound = 2 * time.Second
)

// Describe reads the arguments, executable and usage of live processes. It takes
// two seconds at most; past the first thousand it only counts them by name.
func Describe(processes []proclist.Process) model.Census {
	census := sketch(processes)
	if len(processes) == 0 {
		return census
	}
	described, abandoned := make(chan model.Process), make(chan struct{})
	defer close(abandoned)
	go func(processes []proclist.Process) {
		for _, p := range processes {
			select {
			case described <- describe(p):
			case <-abandoned:
				return
			}
		}
	}(processes[:len(census.Processes)])
	deadline := time.After(describeBound)
	for i := range census.Processes {
		select {
		case census.Processes[i] = <-described:
		case <-deadline:
			return census
		}
	}
	return census
}

// DescribeSurvivors is [Describe] with each one's cause.
func DescribeSurvivors(survivors []killtree.Survivor) model.Census {
	processes := make([]proclist.Process, len(survivors))
	for i, survivor := range survivors {
		processes[i] = survivor.Process
	}
	census := Describe(processes)
	for i := range census.Processes {
		census.Processes[i].Cause = survivors[i].Cause
	}
	return census
}

// sketch is a census of what is known without asking the system again.
func sketch(processes []proclist.Process) model.Census {
	var census model.Census
	for _, p := range processes {
		if len(census.Processes) < describedAtMost {
			census.Processes = append(census.Processes, outline(p))
			continue
		}
		if census.More == nil {
			census.More = map[string]int{}
		}
		census.More[p.Name]++
	}
	return census
}

func outline(p proclist.Process) model.Process {
	outlined := model.Process{PID: p.PID, Parent: p.Parent, Name: p.Name}
	if p.State != proclist.Unknown {
		outlined.State = p.State.String()
	}
	return outlined
}

// describe leaves empty whatever the system will not tell.
func describe(p proclist.Process) model.Process {
	described := outline(p)
	argv, _ := p.Argv()
	described.Argv = clipArgv(argv)
	described.Exe, _ = p.Exe()
	usage, _ := p.Usage()
	described.CPU, described.Memory = usage.CPU, usage.Memory
	// A leak is frozen to be described, and that wait is ours, not its own.
	if now, err := proclist.Find(p.PID); err == nil && now.State == p.State {
		described.WaitingIn = usage.WaitingIn
	}
	return described
}

func clipArgv(argv []string) []string {
	room := argvAtMost
	for i, word := range argv {
		if len(word) >= room {
			clipped := append(make([]string, 0, i+1), argv[:i]...)
			return append(clipped, strings.ToValidUTF8(word[:room], "")+"…")
		}
		room -= len(word) + 1
	}
	return argv
}

// nameProcesses returns a phrase such as "3 processes: sleep, sleep, nc".
func nameProcesses(census model.Census) string {
	const named = 3
	var names []string
	for _, p := range census.Processes[:min(named, len(census.Processes))] {
		names = append(names, p.Name)
	}
	count := census.Count()
	if count == 1 {
		return "1 process: " + names[0]
	}
	if count > named {
		names = append(names, "...")
	}
	return fmt.Sprintf("%d processes: %s", count, strings.Join(names, ", "))
}
