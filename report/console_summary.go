package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/report/internal/text"
)

func (c *Console) showSummary() {
	lists := &c.summaryLists
	for _, failure := range inOrderOfCases(lists.retrying) {
		lists.failed.add(failure)
	}
	var unfinished cappedList
	for _, attempt := range slices.SortedFunc(maps.Values(c.running), compareAttempts) {
		unfinished.add(listedCase{id: attempt.Case})
	}
	summary := c.tally.Summary()
	// What matters most comes last, where it stays on the screen.
	if summary.Total() > 1 {
		c.showList(styled{strong, "Slowest"}, lists.slowest.list(inSeconds))
		lists.usage.each(func(title string, list cappedList) { c.showList(styled{strong, title}, list) })
	}
	c.showList(styled{strong, "Interrupted"}, lists.interrupted)
	c.showList(styled{caution, "Flaky"}, lists.flaky)
	c.showList(styled{caution, "Leaks"}, lists.leaked)
	c.showList(styled{bad, "Survivors"}, lists.survived)
	c.showList(styled{bad, "Failures"}, lists.failed)
	c.showList(styled{bad, "Started, with no result"}, unfinished)

	c.println("")
	if c.started.Seed != nil {
		c.println(fmt.Sprintf("Shuffled with seed %d", *c.started.Seed))
	}
	if c.options.Hint != nil && summary.Complete {
		if hint := c.options.Hint.String(); hint != "" {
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
	for _, listed := range list.first {
		if width := text.Width(text.Line(listed.id.String())); width <= widestAligned {
			column = max(column, width)
		}
	}
	c.println("\n" + c.colours.paint(title.tone, title.text+":"))
	for _, listed := range list.first {
		row := "  " + c.caseName(listed.id)
		if listed.note != "" {
			row += strings.Repeat(" ", 2+max(column-text.Width(text.Line(listed.id.String())), 0)) + listed.note
		}
		c.println(row)
	}
	if more := list.count - len(list.first); more > 0 {
		c.println(fmt.Sprintf("  and %d more", more))
	}
}
