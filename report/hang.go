package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// DrawHang returns the printable lines that a [Console] shows under the heading of a
// hang: what was found out about it, and its tree.
func DrawHang(hang model.Hang, options TreeOptions) []string {
	limits := consoleLimits
	limits.processes = options.Limit
	return palette(options.Color).joinEach(hangList(hang).body(limits))
}

// hangsOf returns a result's Hangs and Cuts together, the body's first.
func hangsOf(r *model.Result) []model.Hang {
	hangs := slices.Concat(r.Hangs, r.Cuts)
	slices.SortStableFunc(hangs, func(a, b model.Hang) int { return cmp.Compare(a.Phase, b.Phase) })
	return hangs
}

// notInHangs leaves out the processes that have been drawn in the tree of a hang.
func notInHangs(census model.Census, hangs []model.Hang) model.Census {
	drawn := make(map[int]bool)
	for _, hang := range hangs {
		for _, p := range hang.Tree.Processes {
			drawn[p.PID] = true
		}
	}
	census.Processes = slices.DeleteFunc(slices.Clone(census.Processes), func(p model.Process) bool { return drawn[p.PID] })
	return census
}

func hangList(hang model.Hang) processList {
	return processList{kind: hungProcesses, title: styled{caution, hangTitle(hang)}, census: hang.Tree, hang: &hang}
}

func hangTitle(hang model.Hang) string {
	what, after := "timed out", hang.Elapsed
	switch hang.Cause {
	case model.CauseTimeout:
		after = hang.Limit
	case model.CauseInterrupt:
		what = "was interrupted"
	case model.CauseDeadline:
		what = "was cut short by the run's deadline"
	case model.CauseOutputLimit:
		what = "passed the limit on output"
	case model.CauseIdle:
		what = "was found idle"
	case model.CauseMaxMemory:
		what = "passed the limit on memory"
	case model.CauseMaxProcesses:
		what = "passed the limit on processes"
	}
	title := fmt.Sprintf("the %s %s after %s", hang.Phase, what, text.Duration(after))
	if n := hang.Tree.Count(); n > 0 {
		title += ", with " + text.Count(n, "process") + " running"
	}
	return title
}

// findings returns the lines that go above the tree.
func (list processList) findings(limits textLimits) []line {
	if list.hang == nil {
		return nil
	}
	return append(runningLines(list.hang.Tests, limits), deadlockLines(list.hang, limits)...)
}
