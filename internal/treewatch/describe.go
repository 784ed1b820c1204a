package treewatch

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/waits"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

const (
	// maxDescribed is the number of processes past which a census only counts.
	maxDescribed = 1000
	// maxArgvBytes is how many bytes of a process's arguments are kept.
	maxArgvBytes = 8 << 10
	// DescribeLimit is for a whole census. Reading the arguments of a process
	// that is stuck in the kernel can get the reader stuck too.
	DescribeLimit = 2 * time.Second
)

// Describe reads the arguments, executable and usage of live processes. It takes
// two seconds at most; past the first thousand it only counts them by name.
func Describe(processes []proclist.Process) model.Census {
	return describeWithin(processes, nil, DescribeLimit)
}

// DescribeTree is [Describe] for a tree that is to be drawn, with a limit on its time. It reads
// next to nothing of the repeats, and if some processes can only be counted, it takes repeats
// first. It returns the processes again, with those of the census first and in the same order.
func DescribeTree(processes []proclist.Process, limit time.Duration) (model.Census, []proclist.Process, waits.Repeats) {
	deadline := time.Now().Add(limit)
	repeats := waits.FindRepeats(processes, limit/2)
	processes = withSurplusLast(processes, repeats.Has)
	return describeWithin(processes, repeats, time.Until(deadline)), processes, repeats
}

// withSurplusLast moves the last repeats to the end, as many as a census has no room for.
// It keeps the parents of the others.
func withSurplusLast(processes []proclist.Process, isRepeat func(pid int) bool) []proclist.Process {
	var kept, surplus []proclist.Process
	isParent := map[int]bool{}
	for _, p := range slices.Backward(processes) {
		if len(processes)-len(surplus) > maxDescribed && isRepeat(p.PID) && !isParent[p.PID] {
			surplus = append(surplus, p)
		} else {
			kept, isParent[p.Parent] = append(kept, p), true
		}
	}
	all := slices.Concat(surplus, kept)
	slices.Reverse(all)
	return all
}

func describeWithin(processes []proclist.Process, repeats waits.Repeats, limit time.Duration) model.Census {
	census := briefCensus(processes)
	if len(processes) == 0 {
		return census
	}
	described, abandoned := make(chan model.Process), make(chan struct{})
	defer close(abandoned)
	go func(processes []proclist.Process) {
		for _, p := range processes {
			if repeats.Has(p.PID) {
				continue
			}
			select {
			case described <- describe(p):
			case <-abandoned:
				return
			}
		}
	}(processes[:len(census.Processes)])
	deadline := time.After(limit)
	for i, p := range census.Processes {
		if repeats.Has(p.PID) {
			census.Processes[i].WaitingIn = repeats[p.PID].WaitingIn
			continue
		}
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

// briefCensus makes a census without asking the system again, as for processes
// that are gone.
func briefCensus(processes []proclist.Process) model.Census {
	var census model.Census
	for _, p := range processes {
		if len(census.Processes) < maxDescribed {
			census.Processes = append(census.Processes, briefProcess(p))
			continue
		}
		if census.More == nil {
			census.More = map[string]int{}
		}
		census.More[p.Name]++
	}
	return census
}

func briefProcess(p proclist.Process) model.Process {
	brief := model.Process{PID: p.PID, Parent: p.Parent, Name: p.Name}
	if p.State != proclist.Unknown {
		brief.State = p.State.String()
	}
	return brief
}

// describe reads the details of one process. Those that the system does not report stay empty.
func describe(p proclist.Process) model.Process {
	described := briefProcess(p)
	argv, _ := p.Argv()
	described.Argv = clipArgv(argv)
	described.Exe, _ = p.Exe()
	usage, _ := p.Usage()
	described.CPU, described.Memory = usage.CPU, usage.Memory
	// If the process is a leak, we have stopped it since it was listed, so where it
	// waits now says nothing about what it was doing.
	if now, err := proclist.Find(p.PID); err == nil && now.State == p.State {
		described.WaitingIn = usage.WaitingIn
	}
	return described
}

func clipArgv(argv []string) []string {
	room := maxArgvBytes
	for i, word := range argv {
		if len(word) >= room {
			clipped := append(make([]string, 0, i+1), argv[:i]...)
			return append(clipped, strings.ToValidUTF8(word[:room], "")+"…")
		}
		room -= len(word) + 1
	}
	return argv
}

// ExitOf converts a wait status.
func ExitOf(status syscall.WaitStatus) model.Exit {
	if status.Signaled() {
		return model.Exit{Signal: int(status.Signal()), CoreDumped: status.CoreDump()}
	}
	return model.Exit{Code: status.ExitStatus()}
}
