package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/treesize"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A line is one line of printable text, without its end.
type line []styled

// textLimits bound how much of a long text or a process tree is shown.
type textLimits struct{ lines, lineSize, processes int }

var (
	consoleLimits    = textLimits{lines: 30, lineSize: 1000, processes: 40}
	fullReportLimits = textLimits{lines: math.MaxInt, lineSize: math.MaxInt, processes: treesize.MaxDrawn}
)

func (l textLimits) isFull() bool { return l == fullReportLimits }

func (l textLimits) clip(s string) string { return text.Clip(s, l.lineSize) }

// head returns the first lines of a block of text, each after a margin.
func (l textLimits) head(margin, block string) []line {
	var lines []line
	block = strings.TrimRight(block, "\r\n")
	for content := range strings.Lines(text.Block(block)) {
		if len(lines) == l.lines {
			more := strings.Count(block, "\n") + 1 - l.lines
			return append(lines, line{{faint, margin + "[" + text.Count(more, "more line") + "]"}})
		}
		lines = append(lines, line{{faint, margin}, {plain, l.clip(strings.TrimSuffix(content, "\n"))}})
	}
	return lines
}

// A processList is one of a result's sets of processes, with its heading.
type processList struct {
	kind   processListKind
	title  styled
	census model.Census
	// hang is nil unless kind is hungProcesses.
	hang *model.Hang
}

// A processListKind says why processes are listed. The HTML page uses it as a class name.
type processListKind string

const (
	hungProcesses      processListKind = "hang"
	leakedProcesses    processListKind = "leak"
	survivingProcesses processListKind = "survivor"
	endedProcesses     processListKind = "ended"
)

func processListsOf(r *model.Result) []processList {
	var lists []processList
	for _, hang := range hangsOf(r) {
		lists = append(lists, hangList(hang))
	}
	add := func(kind processListKind, tone tone, format string, census model.Census) {
		if n := census.Count(); n > 0 {
			lists = append(lists, processList{kind: kind, title: styled{tone, fmt.Sprintf(format, text.Count(n, "process"))}, census: census})
		}
	}
	add(leakedProcesses, caution, "leaked %s", r.Leaks)
	add(survivingProcesses, bad, "%s survived and could not be killed", r.Survivors)
	add(endedProcesses, plain, "also ended %s, as expected", notInHangs(r.Ended, hangsOf(r)))
	return lists
}

// body returns the lines that go under the heading.
func (list processList) body(limits textLimits) []line {
	return append(list.findings(limits), treeLines(list.census, limits.processes, limits)...)
}

func (list processList) lines(limits textLimits) []line {
	tree := list.body(limits)
	heading := list.title
	if len(tree) > 0 {
		heading.text += ":"
	}
	lines := []line{{heading}}
	for _, row := range tree {
		lines = append(lines, append(line{{plain, "  "}}, row...))
	}
	return lines
}

// detailLines returns the lines that explain a result, other than its reason and output.
func detailLines(r *model.Result, limits textLimits) []line {
	lines := limits.head("", strings.Join(r.Details, "\n"))
	if len(r.Subtests) > 0 && !r.Verdict.Good() || r.MoreSubtests > 0 && limits.isFull() {
		lines = append(lines, labelled("subtests", subtestSummary(r)))
	}
	if r.UnknownInterface != "" {
		lines = append(lines, labelled("interface", limits.clip(text.Line(r.UnknownInterface))+" (unknown to this version of atfrun)"))
	}
	for _, list := range processListsOf(r) {
		// Processes that were killed as expected are shown only for a bad verdict, or in a full report.
		if list.kind != endedProcesses || !r.Verdict.Good() || limits.isFull() {
			lines = append(lines, list.lines(limits)...)
		}
	}
	if r.Backtrace != "" {
		lines = append(append(lines, line{{strong, "backtrace:"}}), limits.head("| ", r.Backtrace)...)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, line{{caution, "warning:"}, {plain, " " + limits.clip(text.Line(warning))}})
	}
	if len(r.FilesLeft) > 0 {
		lines = append(lines, labelled("files left", limits.clip(text.Line(strings.Join(r.FilesLeft, ", ")))))
	}
	lines = append(lines, attachmentLines(r, limits)...)
	if r.KeptDir != "" {
		lines = append(lines, labelled("work directory kept", text.Line(r.KeptDir)))
	}
	return lines
}

func labelled(label, value string) line { return line{{strong, label + ":"}, {plain, " " + value}} }

// plainText returns lines without colour, each with its end.
func plainText(lines []line) string {
	var out strings.Builder
	for _, line := range lines {
		for _, piece := range line {
			out.WriteString(piece.text)
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// rerunCommand returns the command that runs a case again, or "".
func rerunCommand(started *model.RunStarted, id model.CaseID) string {
	if len(started.Rerun) == 0 {
		return ""
	}
	filter := id.String()
	if id.Name == model.ListingCase {
		filter = id.Program
	}
	argv := slices.Clone(started.Rerun)
	if strings.HasPrefix(filter, "-") && !slices.Contains(argv, "--") {
		argv = append(argv, "--")
	}
	return text.Command(started.Host.OS, append(argv, filter))
}

// outcomeText returns "passed" or "failed: REASON".
func outcomeText(outcome model.Outcome) string {
	if outcome.Reason == "" {
		return outcome.Verdict.String()
	}
	return outcome.Verdict.String() + ": " + text.Line(outcome.Reason)
}

// ResultLine returns a result as kyua prints it, without a line end:
//
//	dir/prog:case  ->  failed: Some reason  [0.012s]
//
// Deprecated: ResultLine exists only for the kyua command. A [Console] prints these lines.
func ResultLine(r *model.Result) string { return resultLine(r, false) }

func resultLine(r *model.Result, colours palette) string {
	return text.Line(r.Case.String()) + "  ->  " + colours.paint(verdictTone(r.Verdict), outcomeText(r.Outcome)) +
		"  [" + text.Seconds(r.Duration) + "s]"
}

func verdictTone(verdict model.Verdict) tone {
	switch {
	case verdict == model.Passed:
		return good
	case verdict.Good():
		return info
	}
	return bad
}

// roundSuffix returns what follows a case's name in every round after the first.
func roundSuffix(r *model.Result) string {
	if r.Round <= 1 {
		return ""
	}
	return fmt.Sprintf(" (round %d)", r.Round)
}
