package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// maxListed bounds each list of the summary, and so the memory that it uses.
const maxListed = 50

// summaryLists hold the cases that the summary names.
type summaryLists struct {
	failed, interrupted, flaky, leaked, survived cappedList
	slowest                                      ranking[time.Duration]
	hungriest                                    hungriest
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

func (s *cappedList) add(m listedCase) {
	if s.count++; len(s.first) < maxListed {
		s.first = append(s.first, m)
	}
}

func (h *summaryLists) add(r *model.Result) {
	delete(h.retrying, caseRoundOf(r.Attempt))
	if r.Interrupted && !r.Verdict.Good() {
		// Kept apart, so that the cases which really failed stand out.
		h.interrupted.add(listedCase{r.Case, "after " + text.Duration(r.Duration)})
	} else if !r.Verdict.Good() {
		failure := listedCase{r.Case, strings.Clone(text.Clip(outcomeText(r.Outcome), 200))}
		if r.Retried {
			h.retrying[caseRoundOf(r.Attempt)] = failure
		} else {
			h.failed.add(failure)
		}
	}
	if r.Flaky {
		h.flaky.add(listedCase{r.Case, fmt.Sprintf("%s on try %d", r.Verdict, r.Try)})
	}
	if r.Leaks.Count() > 0 {
		h.leaked.add(listedCase{r.Case, summarizeProcesses(r.Leaks)})
	}
	if r.Survivors.Count() > 0 {
		h.survived.add(listedCase{r.Case, summarizeProcesses(r.Survivors)})
	} else if r.MayHaveSurvivors {
		h.survived.add(listedCase{r.Case, "the tree was not seen to be gone, so there may be some"})
	}
	if !r.Interrupted {
		h.slowest.add(r.Case, r.Duration, time.Second)
	}
	h.hungriest.add(r.Case, r.Usage.CPU, r.Usage.PeakMemory)
}

// summarizeProcesses returns one line: the first process, and how many more there are.
func summarizeProcesses(census model.Census) string {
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

func (c *Console) showSummary() {
	h := &c.summaryLists
	for _, key := range slices.SortedFunc(maps.Keys(h.retrying), func(a, b caseRound) int { return a.id.Compare(b.id) }) {
		h.failed.add(h.retrying[key])
	}
	var unfinished cappedList
	for _, attempt := range slices.SortedFunc(maps.Values(c.running), compareAttempts) {
		unfinished.add(listedCase{id: attempt.Case})
	}
	summary := c.tally.Summary()
	// What matters most comes last, where it stays on the screen.
	if summary.Total() > 1 {
		c.showList(styled{strong, "Slowest"}, h.slowest.list(inSeconds))
		h.hungriest.each(func(title string, list cappedList) { c.showList(styled{strong, title}, list) })
	}
	c.showList(styled{strong, "Interrupted"}, h.interrupted)
	c.showList(styled{caution, "Flaky"}, h.flaky)
	c.showList(styled{caution, "Leaks"}, h.leaked)
	c.showList(styled{bad, "Survivors"}, h.survived)
	c.showList(styled{bad, "Failures"}, h.failed)
	c.showList(styled{bad, "Started, with no result"}, unfinished)

	c.println("")
	if c.started.Seed != nil {
		c.println(fmt.Sprintf("Shuffled with seed %d", *c.started.Seed))
	}
	if c.options.Hint != nil && summary.Complete {
		if hint := c.options.Hint(); hint != "" {
			c.println(text.Line(hint))
		}
	}
	if c.options.StoredIn != "" {
		c.println(c.colours.paint(faint, "Results saved to "+text.Line(c.options.StoredIn)))
	}
	if len(c.unmatched) > 0 {
		c.println(c.colours.paint(bad, text.Line(unmatchedText(c.unmatched))))
	}
	if !summary.Complete {
		c.println(c.colours.paint(bad, incompletePrefix) + text.Line(c.tally.problem()))
	}
	word := summary.status()
	last := fmt.Sprintf("%s  %s in %s", c.colours.paint(word.tone, word.text), text.Count(summary.Total(), "case"), text.Duration(c.elapsed()))
	if counts := summary.counts(); len(counts) > 0 {
		last += ": " + c.colours.join(counts, ", ")
	}
	c.println(last)
}

func (c *Console) showList(title styled, list cappedList) {
	if list.count == 0 {
		return
	}
	const widestAligned = 60
	column := 0
	for _, m := range list.first {
		if width := text.Width(text.Line(m.id.String())); width <= widestAligned {
			column = max(column, width)
		}
	}
	c.println("\n" + c.colours.paint(title.tone, title.text+":"))
	for _, m := range list.first {
		row := "  " + c.caseName(m.id)
		if m.note != "" {
			row += strings.Repeat(" ", 2+max(column-text.Width(text.Line(m.id.String())), 0)) + m.note
		}
		c.println(row)
	}
	if more := list.count - len(list.first); more > 0 {
		c.println(fmt.Sprintf("  and %d more", more))
	}
}
