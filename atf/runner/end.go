package runner

import (
	"errors"

	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// endBodyProcesses ends the body and the processes still attached to it. It leaves
// daemons running, for the cleanup to stop.
func (e *execution) endBodyProcesses(body step) {
	if body.child == nil {
		return
	}
	attached, _ := body.child.Processes() // Kill, below, reports the same error
	e.result.Ended = treewatch.Describe(attached)
	if body.stop != treewatch.Exited {
		treewatch.TerminateWithGrace(e.runner.cleanupCtx, body.child.Terminate, &e.runner.clock, e.options.Grace)
	}
	// Survivors are ignored here, because endTree finds them again and records them.
	_, err := body.child.Kill()
	e.warn("the body's processes may not all be gone", err)
}

// endTree ends the whole tree after its last command. If that command exited by
// itself, whatever still runs is a leak; otherwise all of it is part of the hang.
func (e *execution) endTree(last step) {
	options := treewatch.EndOptions{Grace: e.options.Grace}
	if last.stop == treewatch.Exited {
		options = treewatch.EndOptions{FindLeaks: !errors.Is(last.lost, killtree.ErrSupervisorDied) && e.options.Leaks != LeaksIgnore, Expected: e.options.Expected}
	}
	found, err := treewatch.End(e.runner.cleanupCtx, e.slot.supervisor, &e.runner.clock, options)
	if errors.Is(err, killtree.ErrSupervisorDied) {
		e.supervisorErr = err
	} else {
		e.warn("some processes may have survived", err)
		e.result.MayHaveSurvivors = err != nil && found.Survivors.Count() == 0
	}
	result := e.result
	result.Leaks, result.Survivors = found.Leaks, found.Survivors
	result.Usage.CPU, result.Usage.PeakMemory = found.Usage.CPU, found.Usage.PeakMemory
	result.Ended = treewatch.Merge(result.Ended, found.Ended)
	result.Warnings = append(result.Warnings, found.Warnings...)
}
