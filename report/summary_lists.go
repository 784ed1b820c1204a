package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// maxListed bounds each list of the summary, and so the memory that it uses.
const maxListed = 50

// summaryLists hold the cases that a console's summary, or GitHub's, names.
type summaryLists struct {
	failed, interrupted, flaky, leaked, survived cappedList
	slowest                                      ranking[time.Duration]
	usage                                        usageRankings
	// retrying holds the failures that are being retried. Each is listed as a failure
	// if the run ends before its next attempt does.
	retrying map[caseRound]listedCase
}

type listedCase struct {
	id   model.CaseID
	note string
}

// A cappedList holds the first maxListed cases that are added, and counts all.
type cappedList struct {
	first []listedCase
	count int
}

func (l *cappedList) add(c listedCase) {
	if l.count++; len(l.first) < maxListed {
		l.first = append(l.first, c)
	}
}

func (l *summaryLists) add(r *model.Result) {
	delete(l.retrying, caseRoundOf(r.Attempt))
	if r.Interrupted && !r.Verdict.Good() {
		// Kept apart, so that the cases which really failed stand out.
		l.interrupted.add(listedCase{r.Case, "after " + text.Duration(r.Duration)})
	} else if !r.Verdict.Good() {
		failure := listedCase{r.Case, strings.Clone(text.Clip(outcomeText(r.Outcome), 200))}
		if r.Retried {
			if l.retrying == nil {
				l.retrying = make(map[caseRound]listedCase)
			}
			l.retrying[caseRoundOf(r.Attempt)] = failure
		} else {
			l.failed.add(failure)
		}
	}
	if r.Flaky {
		l.flaky.add(listedCase{r.Case, fmt.Sprintf("%s on try %d", r.Verdict, r.Try)})
	}
	if r.Leaks.Count() > 0 {
		l.leaked.add(listedCase{r.Case, firstAndCount(r.Leaks)})
	}
	if r.Survivors.Count() > 0 {
		l.survived.add(listedCase{r.Case, firstAndCount(r.Survivors)})
	} else if r.MayHaveSurvivors {
		l.survived.add(listedCase{r.Case, "the tree was not seen to be gone, so there may be some"})
	}
	if !r.Interrupted {
		l.slowest.add(r.Case, r.Duration, time.Second)
	}
	l.usage.add(r.Case, r.Usage.CPU, r.Usage.PeakMemory)
}

// firstAndCount returns one line: the first process, and how many more there are.
func firstAndCount(census model.Census) string {
	if len(census.Processes) == 0 {
		return text.Count(census.Count(), "process")
	}
	first := &census.Processes[0]
	note := fmt.Sprintf("%s (pid %d)", text.Clip(commandOf(first), 100), first.PID)
	if more := census.Count() - 1; more > 0 {
		note += fmt.Sprintf(" and %d more", more)
	}
	return note
}
