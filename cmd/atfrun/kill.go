package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

type killCmd struct {
	PID    int  `arg:"" name:"pid" help:"The root of the tree."`
	DryRun bool `short:"n" help:"Show what would be killed, and signal nothing."`
	colorFlag
}

func (*killCmd) Help() string {
	return `The tree is frozen from the top, so that nothing can fork away, and then killed.
A process that had already lost its parent is not found. It refuses pid 1, and
any process that atfrun itself runs below. The status is 1 if something survives.

Examples:
	atfrun kill --dry-run 4242
	atfrun kill 4242`
}

func (c *killCmd) Run() error {
	if c.PID < 1 {
		return exit.Usagef("%d is not a pid: want a number from 1", c.PID)
	}
	root, err := proclist.Find(c.PID)
	var members []proclist.Process
	if err == nil {
		members, err = killtree.Preview(root.ID)
	}
	if errors.Is(err, proclist.ErrGone) {
		return noProcess(c.PID)
	} else if err != nil {
		return err
	}
	// Arguments can be read only while a process is alive.
	before := describeAll(members)
	if c.DryRun {
		return c.show(fmt.Sprintf("Would kill %s:", countProcesses(len(members))), before)
	}

	// Dying or stopping half way would leave the tree frozen.
	release := signals.Hold()
	outcome, err := killtree.Kill(root.ID)
	sig, interrupted := release()

	err = c.printReport(outcome, err, before)
	if interrupted && err == nil {
		return exit.Signal(sig)
	}
	return err
}

func (c *killCmd) printReport(outcome killtree.Report, err error, before model.Census) error {
	if len(outcome.Killed) > 0 {
		title := fmt.Sprintf("Killed %s in %s:", countProcesses(len(outcome.Killed)), outcome.Elapsed.Round(10*time.Microsecond))
		err = cmp.Or(c.show(title, describeKilled(outcome.Killed, before)), err)
	}
	for _, warning := range outcome.Warnings {
		printError("warning: " + warning)
	}
	if n := len(outcome.Survivors); n > 0 {
		return cmp.Or(c.show(fmt.Sprintf("Could not end %s:", countProcesses(n)), treewatch.DescribeSurvivors(outcome.Survivors)), error(exit.Bad))
	}
	if err == nil && len(outcome.Killed) == 0 {
		return writeStdout(fmt.Sprintf("Process %d had already ended.\n", c.PID))
	}
	return err
}

// describeKilled describes killed processes from what was read before the kill, or
// else by name.
func describeKilled(killed []proclist.Process, before model.Census) model.Census {
	known := make(map[int]model.Process, len(before.Processes))
	for _, p := range before.Processes {
		known[p.PID] = p
	}
	var census model.Census
	for _, p := range killed {
		census.Processes = append(census.Processes,
			model.Process{PID: p.PID, Parent: p.Parent, Name: p.Name, Argv: known[p.PID].Argv, Exe: known[p.PID].Exe})
	}
	return census
}

func (c *killCmd) show(title string, census model.Census) error {
	if err := writeStdout(title + "\n"); err != nil {
		return err
	}
	return printTree(census, c.enabled(os.Stdout))
}
