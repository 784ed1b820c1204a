package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

const incompletePrefix = "This run is incomplete: "

// incompleteText says in a line that the run is incomplete, and why.
func (r *Run) incompleteText() string {
	return incompletePrefix + strings.Join(r.problems, "; ")
}

// unmatchedText says in a line which filters selected nothing.
func unmatchedText(filters []string) string {
	return "No case matches the " + choose(len(filters) == 1, "filter", "filters") + " '" + strings.Join(filters, "', '") + "'"
}

// missingResultLines lists the cases that have no result.
func (r *Run) missingResultLines() []line {
	const maxNamed = 1000
	var lines []line
	began := make(map[model.CaseID]bool)
	for _, attempt := range r.unfinished() {
		began[attempt.Case] = true
		lines = append(lines, labelled("started, with no result", text.Line(attempt.Case.String())))
	}
	for i, id := range r.notRun {
		if i == maxNamed {
			return append(lines, line{{plain, fmt.Sprintf("and %d more", len(r.notRun)-i)}})
		}
		if !began[id] {
			lines = append(lines, labelled("not run", text.Line(id.String())))
		}
	}
	return lines
}

// distinct sorts filters and removes duplicates, since every shard reports the same ones.
func distinct(filters []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(filters)))
}

// endingProblem says why a run with this ending and this many missing results is
// incomplete, or returns "".
func endingProblem(finished *model.RunFinished, missing int) string {
	if finished == nil {
		return "the run was cut off before its end"
	}
	var problem string
	switch finished.Ending {
	case model.Completed:
		if missing > 0 {
			return "the run has no result for " + text.Count(missing, "planned case")
		}
		return ""
	case model.Interrupted:
		problem = "the run was interrupted"
	case model.OutOfTime:
		problem = "the run's deadline passed"
	case model.FailedFast:
		problem = "the run stopped at a failure, as was asked"
	default:
		if finished.Reason != "" {
			return finished.Reason
		}
		problem = "the run was aborted"
	}
	if finished.Reason != "" {
		problem += " (" + finished.Reason + ")"
	}
	return problem
}
