package report

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// labelWidth aligns the words that begin the terminal's lines.
const labelWidth = 10

func (c *Console) label(word styled) string {
	return strings.Repeat(" ", max(labelWidth-len(word.text), 0)) + c.colours.paint(word.tone, word.text)
}

func (c *Console) showPlan(plan *model.RunPlanned) {
	if !c.aligned {
		return
	}
	facts := []string{text.Count(len(plan.Cases), "case")}
	if plan.Rounds == 0 {
		facts[0] += " until one fails"
	} else if plan.Rounds > 1 {
		facts[0] += fmt.Sprintf(" %d times", plan.Rounds)
	}
	if plan.Shard.Count > 0 {
		facts = append(facts, fmt.Sprintf("shard %d/%d", plan.Shard.Index, plan.Shard.Count))
	}
	facts = append(facts, text.Count(c.started.Jobs, "job"))
	if c.started.Strategy != "" { // atf-run's stream names none
		facts = append(facts, "strategy "+text.Line(c.started.Strategy))
	}
	c.println(c.label(styled{strong, "Starting"}) + " " + strings.Join(facts, ", "))
}

func (c *Console) showSlow(slow *model.CaseSlow) {
	if c.options.Stored {
		return
	}
	limit := "no limit"
	if slow.Limit > 0 {
		limit = "limit " + text.Duration(slow.Limit)
	}
	id := text.Line(slow.Case.String())
	if c.aligned {
		c.println(fmt.Sprintf("%s [>%7ss] %s (%s)", c.label(styled{caution, "SLOW"}), text.Seconds(slow.Elapsed), id, limit))
	} else {
		c.println(fmt.Sprintf("%s %s is still running after %s (%s)", c.colours.paint(caution, "slow:"), id, text.Duration(slow.Elapsed), limit))
	}
}

func (c *Console) showResult(r *model.Result) {
	var details []line
	indent := "    "
	switch {
	case c.aligned:
		indent = strings.Repeat(" ", labelWidth+1)
		details = c.showAligned(r)
	case r.Retried:
		// A retry is not printed in kyua's form, so that a script which counts those lines
		// sees each case once.
		c.println(fmt.Sprintf("%s %s, try %d %s  [%ss]", c.colours.paint(caution, "retry:"),
			text.Line(r.Case.String()), r.Try, outcomeText(r.Outcome), text.Seconds(r.Duration)))
	default:
		c.println(resultLine(r, c.colours))
		if r.Flaky {
			details = append(details, line{{caution, "flaky:"}, {plain, fmt.Sprintf(" this was try %d", r.Try)}})
		}
		if c.repeats && !r.Verdict.Good() {
			details = append(details, labelled("round", fmt.Sprint(r.Round)))
		}
	}
	details = append(details, c.details(r)...)
	for _, detail := range details {
		c.println(indent + c.colours.join(detail, ""))
	}
}

// showAligned shows a result in the terminal's layout, and returns what is to go below it.
func (c *Console) showAligned(r *model.Result) []line {
	row := fmt.Sprintf("%s [%8ss] %s", c.label(resultLabel(r)), text.Seconds(r.Duration), c.caseName(r.Case))
	if c.repeats {
		row += c.colours.paint(faint, fmt.Sprintf(" (round %d)", r.Round))
	}
	if r.Retried || r.Try > 1 {
		row += c.colours.paint(faint, fmt.Sprintf(" (try %d)", r.Try))
	}
	reason := consoleLimits.clip(text.Line(r.Reason))
	if r.Verdict.Good() && reason != "" {
		row += c.colours.paint(faint, "  "+reason)
	}
	c.println(row)
	if r.Verdict.Good() || reason == "" {
		return nil
	}
	return []line{{{strong, reason}}}
}

func (c *Console) caseName(id model.CaseID) string {
	return c.colours.paint(faint, text.Line(id.Program)+":") + text.Line(id.Name)
}

// resultLabel returns the word that starts a result's line on a terminal.
func resultLabel(r *model.Result) styled {
	switch {
	case r.Retried:
		return styled{caution, "RETRY"}
	case r.Verdict.Good():
	case r.TimedOut:
		return styled{bad, "TIMEOUT"}
	case r.Interrupted:
		return styled{bad, "STOPPED"}
	case r.Verdict == model.Failed:
		return styled{bad, "FAIL"}
	default:
		return styled{bad, "BROKEN"}
	}
	switch {
	case r.HasSurvivors():
		return styled{bad, "SURVIVORS"}
	case r.Flaky:
		return styled{caution, "FLAKY"}
	case r.Verdict == model.Skipped:
		return styled{info, "SKIP"}
	case r.Verdict == model.ExpectedFailure:
		return styled{info, "XFAIL"}
	case r.Leaks.Count() > 0:
		return styled{caution, "PASS+LEAK"}
	}
	return styled{good, "PASS"}
}

func (c *Console) details(r *model.Result) []line {
	lines := detailLines(r, consoleLimits)
	if r.Verdict.Good() || c.options.Bare {
		return lines
	}
	lines = append(lines, consoleLimits.tail("stdout", r.Stdout)...)
	lines = append(lines, consoleLimits.tail("stderr", r.Stderr)...)
	if command := rerunCommand(&c.started, r.Case); command != "" && !r.Retried && !r.Interrupted {
		lines = append(lines, labelled("rerun", command))
	}
	return lines
}
