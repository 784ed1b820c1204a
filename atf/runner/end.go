package runner

import (
	"errors"

	"github.com/atfrun/atfrun/internal/treewatch"
	"github.com/atfrun/atfrun/killtree"
)

// endAttached ends what belongs to a body, and spares daemons for its cleanup.
func (e *execution) endAttached(body step) {
	if body.child == nil {
		return
	}
	attached, _ := body.child.Processes() // the kill meets the same error
	e.result.Ended = treewatch.Describe(attached)
	if body.stop != treewatch.Exited {
		treewatch.GiveGrace(e.runner.cleanups, body.child.Terminate, &e.runner.clock, e.options.Grace)
	}
	// Survivors are met again, and named, when the whole tree is ended.
	_, err := body.child.Kill()
	e.warn("the body's processes may not all be gone", err)
}

// endTree ends the whole tree after its last command. If that exited by itself,
// whatever still runs is a leak; otherwise all of it is part of the hang.
func (e *execution) endTree(last step) {
	options := treewatch.EndOptions{Grace: e.options.Grace}
	if last.stop == treewatch.Exited {
		options = treewatch.EndOptions{FindLeaks: last.lost == nil && e.options.Leaks != LeaksIgnore, Expected: e.options.Expected}
	}
	remains, err := treewatch.End(e.runner.cleanups, e.slot.supervisor, &e.runner.clock, options)
	if errors.Is(err, killtree.ErrSupervisorDied) {
		e.lost = err
	} else {
		e.warn("some processes may have survived", err)
	}
	result := e.result
	result.Leaks, result.Survivors = remains.Leaks, remains.Survivors
	result.Ended = treewatch.Merge(result.Ended, remains.Ended)
	result.Warnings = append(result.Warnings, remains.Warnings...)
}
