package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// GitHubOptions say where [NewGitHub] writes.
type GitHubOptions struct {
	// Commands gets the annotations, and must lead to the step's stdout or stderr.
	Commands io.Writer
	// Summary gets the job summary, in Markdown, unless it is nil.
	Summary io.Writer
	// SummaryUsed is how many bytes the step's summary has already.
	SummaryUsed int64
	// Workspace is the top of the repository. Only a file in it is named in an annotation.
	Workspace string
}

// GitHub drops annotations past the first few of a step, and a summary that is too large.
const (
	maxAnnotations = 10
	// maxAnnotationText keeps a message under the 4096 characters at which the runner cuts it.
	maxAnnotationText = 4000
	maxSummary        = 1 << 20
	// maxSummaryText is for one failure.
	maxSummaryText = 8 << 10
)

// NewGitHub returns a sink for GitHub Actions. When it is closed, it writes an error
// annotation for each failure that GitHub has room for, and a job summary.
func NewGitHub(options GitHubOptions) Sink {
	return &gitHub{options: options, retrying: map[caseRound]explainedFailure{}}
}

type gitHub struct {
	options   GitHubOptions
	closed    bool
	started   model.RunStarted
	unmatched []string
	tally     Tally
	lists     summaryLists
	// failures holds the first maxListed. retrying holds those that are being retried, which
	// count only if the run ends before their next attempt does.
	failures []explainedFailure
	retrying map[caseRound]explainedFailure
}

// An explainedFailure holds printable text.
type explainedFailure struct {
	name, outcome, details string
	place                  sourcePlace
}

func (g *gitHub) Event(event model.Event) error {
	g.tally.record(event)
	switch event := event.(type) {
	case *model.RunStarted:
		g.started = *event
	case *model.RunPlanned:
		g.unmatched = distinct(event.Unmatched)
	case *model.CaseFinished:
		r := &event.Result
		g.lists.add(r)
		delete(g.retrying, caseRoundOf(r.Attempt))
		switch {
		case r.Verdict.Good() || r.Interrupted || len(g.failures) == maxListed:
		case r.Retried:
			g.retrying[caseRoundOf(r.Attempt)] = g.explain(r)
		default:
			g.failures = append(g.failures, g.explain(r))
		}
	}
	return nil
}

func (g *gitHub) explain(r *model.Result) explainedFailure {
	limits := textLimits{lines: 15, lineSize: 200, processes: 20}
	lines := slices.Concat(detailLines(r, limits), limits.tail("stdout", r.Stdout), limits.tail("stderr", r.Stderr))
	details := text.Clip(plainText(lines), maxSummaryText)
	if command := rerunCommand(&g.started, r.Case); command != "" {
		details = strings.TrimLeft(strings.TrimSuffix(details, "\n")+"\n", "\n") + "rerun: " + consoleLimits.clip(command)
	}
	return explainedFailure{
		name: limits.clip(text.Line(r.Case.String())) + roundSuffix(r), outcome: consoleLimits.clip(outcomeText(r.Outcome)),
		details: strings.TrimSuffix(details, "\n"), place: placeOfFailure(r, g.started.Root, g.options.Workspace),
	}
}

func (g *gitHub) Close() error {
	if g.closed {
		return nil
	}
	g.closed = true
	g.failures = append(g.failures, inOrderOfCases(g.retrying)...)
	var summaryErr error
	if g.options.Summary != nil { // first, since the reader of the commands may be slow
		_, summaryErr = io.WriteString(g.options.Summary, g.summary())
	}
	_, err := io.WriteString(g.options.Commands, g.annotations())
	return errors.Join(summaryErr, err)
}

// failureCount leaves out the cases that were interrupted.
func (g *gitHub) failureCount() int { return g.lists.failed.count + len(g.lists.retrying) }

// runProblems returns what fails the run, other than its cases.
func (g *gitHub) runProblems() (problems []string) {
	if problem := g.tally.problem(); problem != "" {
		problems = append(problems, consoleLimits.clip(text.Line(incompletePrefix+problem)))
	}
	if len(g.unmatched) > 0 {
		problems = append(problems, consoleLimits.clip(text.Line(unmatchedText(g.unmatched))))
	}
	return problems
}

func (g *gitHub) annotations() string {
	var all []string
	for _, problem := range g.runProblems() {
		all = append(all, annotation("atfrun", problem, sourcePlace{}))
	}
	shown := g.failureCount()
	if len(all)+shown > maxAnnotations {
		shown = maxAnnotations - len(all) - 1
	}
	for _, f := range g.failures[:shown] {
		all = append(all, annotation(f.name, strings.TrimSuffix(f.outcome+"\n"+f.details, "\n"), f.place))
	}
	if more := g.failureCount() - shown; more > 0 {
		all = append(all, annotation("atfrun", text.Count(more, "more failure")+"; see the job summary or the log", sourcePlace{}))
	}
	return strings.Join(all, "")
}

func annotation(title, message string, place sourcePlace) string {
	// GitHub obeys its older form of command, ##[...], anywhere in a line, so that is escaped too.
	escapes := []string{"%", "%25", "\r", "%0D", "\n", "%0A", "##[", `##\u005b`}
	data, property := strings.NewReplacer(escapes...), strings.NewReplacer(append(escapes, ":", "%3A", ",", "%2C")...)
	properties := "title=" + property.Replace(title)
	if place.file != "" {
		properties = fmt.Sprintf("file=%s,line=%d,%s", property.Replace(text.Line(place.file)), place.line, properties)
	}
	return "::error " + properties + "::" + data.Replace(text.Clip(message, maxAnnotationText)) + "\n"
}

// summary returns blocks of HTML of one line each, since Markdown is not read within those.
// Users' text is also inside code or pre, where GitHub makes no links, mentions or emoji.
func (g *gitHub) summary() string {
	code := func(printable string) string { return "<code>" + text.Markup(printable) + "</code>" }
	counts := g.tally.Summary()
	blocks := []string{fmt.Sprintf("<h3>atfrun: %s</h3>", counts.status().text),
		fmt.Sprintf("<p>%s%s%s</p>", text.Count(counts.Total(), "case"), choose(counts.String() == "", "", ": "), counts)}
	for _, problem := range g.runProblems() {
		blocks = append(blocks, "<p>"+code(problem)+"</p>")
	}
	andMore := func(more int) {
		if more > 0 {
			blocks = append(blocks, fmt.Sprintf("<p>and %d more</p>", more))
		}
	}
	list := func(title string, cases cappedList) {
		if cases.count == 0 {
			return
		}
		var items strings.Builder
		for _, c := range cases.first {
			items.WriteString("<li>" + code(text.Clip(text.Line(c.id.String()), 200)) + " " + code(c.note) + "</li>")
		}
		blocks = append(blocks, "<h4>"+title+"</h4><ul>"+items.String()+"</ul>")
		andMore(cases.count - len(cases.first))
	}
	list("Survivors", g.lists.survived)
	if len(g.failures) > 0 {
		blocks = append(blocks, "<h4>Failures</h4>")
	}
	for _, f := range g.failures {
		details := strings.ReplaceAll(text.Markup(cmp.Or(f.details, f.outcome)), "\n", "&#10;")
		blocks = append(blocks, "<details><summary>"+code(f.name)+" "+code(f.outcome)+"</summary><pre>"+details+"</pre></details>")
	}
	andMore(g.failureCount() - len(g.failures))
	list("Leaks", g.lists.leaked)
	list("Flaky", g.lists.flaky)
	list("Interrupted", g.lists.interrupted)
	// Half of what is left stays free, for whatever else the step runs.
	return joinWithin(blocks, int(max(maxSummary-g.options.SummaryUsed, 0)/2))
}

// joinWithin joins those of the blocks that fit in size bytes, and says if any did not.
func joinWithin(blocks []string, size int) string {
	const cut = "<p>The rest does not fit in a summary; see the log.</p>\n\n"
	if size <= 2*len(cut) {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n\n") // to end whatever came before
	end := ""
	for _, block := range blocks {
		if out.Len()+len(block)+2+len(cut) > size {
			end = cut
		} else {
			out.WriteString(block + "\n\n")
		}
	}
	return out.String() + end
}
