package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// endAttached ends what belongs to a body, and spares daemons for its cleanup.
func (e *execution) endAttached(body step) {
	if body.child == nil {
		return
	}
	attached, _ := body.child.Processes() // the kill meets the same error
	e.result.Ended = Describe(attached)
	if body.cut != notCut {
		e.grantGrace(body.child.Terminate)
	}
	// Survivors are met again, and named, when the whole tree is ended.
	_, err := body.child.Kill()
	e.warn("the body's processes may not all be gone", err)
}

func (e *execution) grantGrace(terminate func(context.Context) error) {
	if e.options.Grace > 0 {
		ctx, cancel := e.clock.withTimeout(e.cleanups, e.options.Grace)
		defer cancel()
		_ = terminate(ctx) // the kill follows either way
	}
}

// sweep ends the whole tree after its last command. If that ended by itself,
// whatever still runs is a leak; if it was cut, all of it is part of the hang.
func (e *execution) sweep(last step) {
	var leftovers []proclist.Process
	lookForLeaks := last.cut == notCut && last.lost == nil && e.options.Leaks != LeaksIgnore
	switch {
	case last.cut != notCut:
		e.grantGrace(e.supervisor.Terminate)
	case lookForLeaks:
		defer e.clock.unpaused()()
		leftovers, _ = e.supervisor.Leftovers() // the kill meets the same error
		e.recordLeftovers(leftovers)
	}

	report, err := e.supervisor.Kill()
	if errors.Is(err, killtree.ErrSupervisorDied) {
		e.lost = err
		e.result.Ended = merge(e.result.Ended, sketch(report.Killed))
	} else {
		e.warn("some processes may have survived", err)
		if lookForLeaks && len(leftovers) == 0 {
			// Only a search by evidence misses a process and then finds it.
			e.result.Leaks = sketch(slices.DeleteFunc(report.Killed, func(p proclist.Process) bool {
				return p.State >= proclist.Exiting
			}))
		}
	}
	e.result.Survivors = DescribeSurvivors(report.Survivors)
	e.result.Warnings = append(e.result.Warnings, report.Warnings...)
}

// recordLeftovers tells the helpers that the user expects from the leaks.
func (e *execution) recordLeftovers(leftovers []proclist.Process) {
	var expected, leaked []proclist.Process
	for _, p := range leftovers {
		if slices.ContainsFunc(e.options.Expected, func(m *proclist.Matcher) bool { return m.Match(p.ID) }) {
			expected = append(expected, p)
		} else {
			leaked = append(leaked, p)
		}
	}
	e.result.Leaks, e.result.Ended = Describe(leaked), merge(e.result.Ended, Describe(expected))
}

func merge(into, more model.Census) model.Census {
	into.Processes = append(into.Processes, more.Processes...)
	for name, count := range more.More {
		if into.More == nil {
			into.More = map[string]int{}
		}
		into.More[name] += count
	}
	return into
}
