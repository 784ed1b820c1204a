package treewatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/waits"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// A Tree is a [killtree.Tree] or a [killtree.Supervisor].
type Tree interface {
	Strategy() killtree.Strategy
	SetLimits(killtree.Limits) killtree.Strategy
	Usage() (killtree.Usage, error)
	Leftovers() ([]proclist.Process, error)
	Terminate(ctx context.Context) error
	Kill() (killtree.Report, error)
}

// EndOptions say what [End] does before the kill.
type EndOptions struct {
	// FindLeaks is for a tree whose command has exited by itself.
	FindLeaks bool
	// Expected matches the processes that are killed without being leaks.
	Expected []*proclist.Matcher
	// Grace is the time between SIGTERM and the kill. At 0 no SIGTERM is sent.
	Grace time.Duration
}

// An EndReport lists the processes that [End] found.
type EndReport struct {
	// Leaks outlived the command, and were killed.
	Leaks model.Census
	// Ended were killed and are not leaks: they were expected, or their supervisor died.
	Ended     model.Census
	Survivors model.Census
	Usage     model.Usage
	// Warnings are those of [killtree.Report].
	Warnings []string
}

// End ends the whole tree. Cancelling ctx only cuts the grace period short. The
// error is the kill's; even with one, the report holds whatever was found.
func End(ctx context.Context, tree Tree, clock *Clock, options EndOptions) (EndReport, error) {
	var found EndReport
	var leftovers []proclist.Process
	if options.FindLeaks {
		defer clock.BlockPause()()
		leftovers, _ = tree.Leftovers() // Kill, below, reports the same error
		found.Ended, found.Leaks = describeLeftovers(leftovers, options.Expected)
	}
	TerminateWithGrace(ctx, tree.Terminate, clock, options.Grace)
	if tree.Strategy()&(killtree.Reaper|killtree.Job) == 0 && (len(leftovers) > 0 || !options.FindLeaks) {
		measure(tree) // nothing else will tell what the processes that are killed have used
	}

	report, err := tree.Kill()
	switch {
	case errors.Is(err, killtree.ErrSupervisorDied):
		found.Ended = Merge(found.Ended, briefCensus(report.Killed))
	case options.FindLeaks && (len(leftovers) == 0 || slices.ContainsFunc(report.Killed, isHidden)):
		// A process that keeps changing its pid may be caught only by the kill, and so may
		// one below a hidden process.
		found.Leaks = Merge(found.Leaks, briefCensus(slices.DeleteFunc(report.Killed, func(p proclist.Process) bool {
			return p.State >= proclist.Exiting || slices.ContainsFunc(leftovers, func(l proclist.Process) bool { return l.PID == p.PID })
		})))
	}
	found.Survivors, found.Warnings = DescribeSurvivors(report.Survivors), report.Warnings
	found.Usage = model.Usage{CPU: report.Usage.CPU, PeakMemory: report.Usage.PeakMemory}
	return found, err
}

func isHidden(p proclist.Process) bool { return p.Hidden }

// TerminateWithGrace calls terminate, and lets it wait for as long as grace. At 0 it does nothing.
func TerminateWithGrace(ctx context.Context, terminate func(context.Context) error, clock *Clock, grace time.Duration) {
	if grace > 0 {
		ctx, cancel := clock.WithTimeout(ctx, grace)
		defer cancel()
		_ = terminate(ctx) // a kill follows, and reports whatever is left
	}
}

func describeLeftovers(leftovers []proclist.Process, matchers []*proclist.Matcher) (expected, leaked model.Census) {
	var matched, others []proclist.Process
	for _, p := range leftovers {
		if slices.ContainsFunc(matchers, func(m *proclist.Matcher) bool { return m.Match(p.ID) }) {
			matched = append(matched, p)
		} else {
			others = append(others, p)
		}
	}
	leaked = Describe(others)
	waits.DescribeLeaks(leaked, others)
	return Describe(matched), leaked
}

// Merge returns a census of the processes of both. It may change into.
func Merge(into, more model.Census) model.Census {
	into.Processes = append(into.Processes, more.Processes...)
	for name, count := range more.More {
		if into.More == nil {
			into.More = map[string]int{}
		}
		into.More[name] += count
	}
	return into
}
