package treewatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/killtree"
	"github.com/atfrun/atfrun/proclist"
)

// A Tree is a [killtree.Tree] or a [killtree.Supervisor].
type Tree interface {
	Leftovers() ([]proclist.Process, error)
	Terminate(ctx context.Context) error
	Kill() (killtree.Report, error)
}

// EndOptions say what [End] does before the kill.
type EndOptions struct {
	// FindLeaks is for a tree whose command has exited by itself.
	FindLeaks bool
	// Expected match the processes that are killed without being leaks.
	Expected []*proclist.Matcher
	// Grace is the time between SIGTERM and the kill. At 0 no SIGTERM is sent.
	Grace time.Duration
}

// Remains are what was found in ending a tree.
type Remains struct {
	// Leaks outlived the command, and were killed.
	Leaks model.Census
	// Ended were killed and are no leaks: they were expected, or their supervisor died.
	Ended     model.Census
	Survivors model.Census
	// Warnings are those of [killtree.Report].
	Warnings []string
}

// End ends the whole tree. The end of ctx cuts the grace period short, and
// nothing else. The error is that of the kill, and comes with what is known.
func End(ctx context.Context, tree Tree, clock *Clock, options EndOptions) (Remains, error) {
	var remains Remains
	var leftovers []proclist.Process
	if options.FindLeaks {
		defer clock.Unpaused()()
		leftovers, _ = tree.Leftovers() // the kill meets the same error
		remains.Ended, remains.Leaks = describeLeftovers(leftovers, options.Expected)
	}
	GiveGrace(ctx, tree.Terminate, clock, options.Grace)

	report, err := tree.Kill()
	switch {
	case errors.Is(err, killtree.ErrSupervisorDied):
		remains.Ended = Merge(remains.Ended, summarise(report.Killed))
	case options.FindLeaks && len(leftovers) == 0:
		// A process that keeps changing its pid may be caught only by the kill.
		remains.Leaks = summarise(slices.DeleteFunc(report.Killed, func(p proclist.Process) bool {
			return p.State >= proclist.Exiting
		}))
	}
	remains.Survivors, remains.Warnings = DescribeSurvivors(report.Survivors), report.Warnings
	return remains, err
}

// GiveGrace calls terminate, and lets it wait for as long as grace. At 0 it does nothing.
func GiveGrace(ctx context.Context, terminate func(context.Context) error, clock *Clock, grace time.Duration) {
	if grace > 0 {
		ctx, cancel := clock.WithTimeout(ctx, grace)
		defer cancel()
		_ = terminate(ctx) // a kill follows, and tells of whatever is left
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
	return Describe(matched), Describe(others)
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
