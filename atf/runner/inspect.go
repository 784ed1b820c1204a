package runner

import (
	"os"
	"runtime"
	"time"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/explain"
	"github.com/atfrun/atfrun/killtree"
)

// maxSearchedOutput is the most stdout that is read for a hung case's running tests,
// since the case runs on meanwhile.
const maxSearchedOutput = 16 << 20

// explain adds the process tree to the result, if the runner is about to end a command.
// It must come after the verdict, on which nothing that it does may bear. isLast
// says that the case has no further command.
func (e *execution) explain(s step, isLast bool) {
	if s.hang == nil {
		return
	}
	options := explain.Options{Tools: e.tools(), OnTimeout: e.options.OnTimeout, Stopping: e.stopping}
	// A timeout that the case expected needs no explaining.
	options.NoStacks = e.options.NoStacks || s.TimedOut && e.result.Verdict.Good()
	options.HasAlarm = e.program.Package != nil
	if e.watchesChecks() {
		options.OpenCheckFile = func(pid int, stream string) (*os.File, error) {
			return e.files.Open(hostshell.CaptureName(pid, stream))
		}
	}
	// The tree is continued for BeforeCleanup, so the strategy must hold the orphans of a command that quit.
	holdsOrphans := e.runner.strategy&(killtree.Reaper|killtree.Track|killtree.Cgroup) != 0
	if isLast && e.options.Grace == 0 && (e.options.BeforeCleanup == nil || holdsOrphans) {
		options.Doomed = &explain.Doomed{PID: s.child.PID(), DivertStderr: e.slot.stderr.Divert}
	}
	e.result.Warnings = append(e.result.Warnings, explain.Fill(e.runner.cleanupCtx, s.hang, e.slot.supervisor, options)...)
	if s.TimedOut {
		e.result.Hangs = append(e.result.Hangs, *s.hang)
	} else {
		e.result.Cuts = append(e.result.Cuts, *s.hang)
	}
}

func (e *execution) tools() explain.Tools {
	return explain.Tools{
		Strategy: e.runner.strategy, Clock: &e.runner.clock,
		Scale: func(limit time.Duration) time.Duration { return e.options.limit(limit, nil) },
	}
}

// watchesChecks reports whether atf-check is to collect output in the case's own directory.
// That costs a little, so it is done only where a hang's report or the idle limit needs it.
func (e *execution) watchesChecks() bool {
	return e.launch.Interpreter != "" && runtime.GOOS != "windows" &&
		(explain.NeedsCheckFiles && !e.options.NoStacks || e.options.IdleTimeout > 0)
}

// printed returns a function that tells how much the case and its running checks have printed.
func (e *execution) printed() func() int64 {
	outputSize, dir := e.slot.outputSize(), e.files.Path()
	return func() int64 {
		size := outputSize()
		entries, _ := os.ReadDir(dir) // what cannot be read is not counted
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				size += info.Size()
			}
		}
		return size
	}
}
