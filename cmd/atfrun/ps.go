package main

import (
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/proclist"
)

type psCmd struct {
	PID *int `arg:"" optional:"" name:"pid" help:"The root of the tree. Default: every process."`
	colorFlag
}

func (*psCmd) Help() string {
	return `Each line has a process's pid, arguments, executable, state, what it waits in, CPU
time and memory, as far as the system tells. A hang report shows the same.

Examples:
	atfrun ps
	atfrun ps 4242`
}

func (c *psCmd) Run() error {
	table, err := proclist.Snapshot()
	if err != nil {
		return err
	}
	var processes []proclist.Process
	if c.PID == nil {
		processes = allInTreeOrder(table)
	} else if root, found := table.Find(*c.PID); found {
		processes = append([]proclist.Process{root}, table.Descendants(root)...)
	} else {
		return noProcess(*c.PID)
	}
	return printTree(describeAll(processes), c.enabled(os.Stdout))
}

// allInTreeOrder returns every process, parents before their children.
func allInTreeOrder(table *proclist.Table) []proclist.Process {
	isChild := make(map[int]bool)
	for _, p := range table.All() {
		for _, child := range table.Children(p) {
			isChild[child.PID] = true
		}
	}
	var all []proclist.Process
	for _, p := range table.All() {
		if !isChild[p.PID] {
			p.Parent = 0 // an unrelated process may now have that pid
			all = append(append(all, p), table.Descendants(p)...)
		}
	}
	return all
}

// describeAll leaves no process out, however many there are. They are read one by
// one, so that a stuck one does not hide the details of the others. After ten
// seconds the rest get only their names.
func describeAll(processes []proclist.Process) model.Census {
	var census model.Census
	deadline := time.Now().Add(10 * time.Second)
	for i, p := range processes {
		described := model.Process{PID: p.PID, Parent: p.Parent, Name: p.Name}
		if time.Now().Before(deadline) {
			described = treewatch.Describe(processes[i : i+1]).Processes[0]
		}
		census.Processes = append(census.Processes, described)
	}
	return census
}

func noProcess(pid int) error { return exit.Bad.With(fmt.Errorf("there is no process %d", pid)) }
