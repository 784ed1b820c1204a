package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A page holds this much captured output of the notable cases, and of the
// rest, so that a browser opens it however much the run printed.
const (
	notableOutput = 24 << 20
	otherOutput   = 8 << 20
	// maxStreamShown is how much of one stream a browser can lay out without a pause.
	maxStreamShown = 1 << 20
)

// pageAttempt is an attempt as the page's script reads it. All its text is
// printable, and its times are milliseconds from the start of the run.
type pageAttempt struct {
	ID       string  `json:"id"`
	Verdict  string  `json:"verdict"`
	Reason   string  `json:"reason,omitempty"`
	Slot     int     `json:"slot"`
	Start    float64 `json:"start"`
	Duration float64 `json:"duration"`
	Occupied float64 `json:"occupied"`
	CPU      float64 `json:"cpu,omitempty"`
	Memory   uint64  `json:"memory,omitempty"`
	// Tags are among "timeout", "leaked", "survivors" and "flaky".
	Tags  []string    `json:"tags,omitempty"`
	Facts [][2]string `json:"facts,omitempty"`
	Trees []pageTree  `json:"trees,omitempty"`
	// Texts are pairs of a heading and what goes under it.
	Texts [][2]string `json:"texts,omitempty"`
	Files []pageFile  `json:"files,omitempty"`
	Rerun string      `json:"rerun,omitempty"`
}

type pageTree struct {
	Kind      processListKind `json:"kind"`
	Title     string          `json:"title"`
	Findings  []pageLine      `json:"findings,omitempty"`
	Processes []pageProcess   `json:"processes,omitempty"`
	Rest      string          `json:"rest,omitempty"`
}

type pageProcess struct {
	Depth      int        `json:"depth"`
	PID        int        `json:"pid"`
	Command    string     `json:"command"`
	Facts      []string   `json:"facts,omitempty"`
	Notes      []pageLine `json:"notes,omitempty"`
	Cause      string     `json:"cause,omitempty"`
	Inspection string     `json:"inspection,omitempty"`
}

// A pageLine is pairs of a class name and a text.
type pageLine [][2]string

func pageLines(lines []line) []pageLine {
	classes := map[tone]string{bad: "bad", caution: "caution", strong: "strong", faint: "faint"}
	converted := make([]pageLine, len(lines))
	for i, line := range lines {
		for _, piece := range line {
			converted[i] = append(converted[i], [2]string{classes[piece.tone], piece.text})
		}
	}
	return converted
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func newPageAttempt(r *model.Result, started *model.RunStarted, origin time.Time, allowance int) pageAttempt {
	a := pageAttempt{
		ID: text.Line(r.Case.String()) + roundSuffix(r), Verdict: r.Verdict.String(), Reason: text.Line(r.Reason),
		Slot: r.Slot, Start: milliseconds(r.Start.Sub(origin)),
		Duration: milliseconds(r.Duration), Occupied: milliseconds(timeInSlot(r)),
		CPU: milliseconds(r.Usage.CPU), Memory: r.Usage.PeakMemory, Facts: pageFacts(r, started),
	}
	tag := func(name string, applies bool) {
		if applies {
			a.Tags = append(a.Tags, name)
		}
	}
	tag("timeout", r.TimedOut || len(r.Hangs) > 0)
	tag("leaked", r.Leaks.Count() > 0)
	tag("survivors", r.HasSurvivors())
	tag("flaky", r.Flaky)
	for _, list := range processListsOf(r) {
		a.Trees = append(a.Trees, newPageTree(list))
	}
	block := func(heading, content string) {
		if content != "" {
			a.Texts = append(a.Texts, [2]string{heading, text.Block(content)})
		}
	}
	block("Details", strings.Join(r.Details, "\n"))
	block("Subtests", subtestList(r, allowance))
	block("Warnings", strings.Join(r.Warnings, "\n"))
	block("Backtrace", r.Backtrace)
	block("Standard output", string(joinOutput(shorten(r.Stdout, allowance))))
	block("Standard error", string(joinOutput(shorten(r.Stderr, allowance))))
	if !r.Verdict.Good() || len(a.Tags) > 0 {
		a.Rerun = rerunCommand(started, r.Case)
	}
	return a
}

// pageFacts returns the names and values to show for an attempt. It leaves out
// defaults, which would be repeated for every case.
func pageFacts(r *model.Result, started *model.RunStarted) [][2]string {
	var facts [][2]string
	add := func(name, value string) {
		if value != "" {
			facts = append(facts, [2]string{text.Line(name), text.Line(value)})
		}
	}
	switch exit := r.Exit; {
	case exit == nil:
	case exit.Signal != 0:
		add("ended by", fmt.Sprint("signal ", exit.Signal, choose(exit.CoreDumped, " (core dumped)", "")))
	case exit.Code != 0 || !r.Verdict.Good():
		add("exit status", fmt.Sprint(exit.Code))
	}
	if r.Usage.CPU > 0 || r.Usage.PeakMemory > 0 {
		add("used", "CPU "+text.Duration(r.Usage.CPU)+", "+text.Bytes(r.Usage.PeakMemory))
	}
	add("subtests", subtestSummary(r))
	add("limited by", r.Usage.LimitedBy)
	add("expectation", r.Expectation.String())
	add("interface", cmp.Or(r.UnknownInterface, choose(r.Interface == model.ATF, "", r.Interface.String())))
	add("interpreter", r.Interpreter)
	add("strategy", choose(r.Strategy == started.Strategy, "", r.Strategy))
	for _, property := range r.Metadata.Properties() {
		add(property.Name, property.Value)
	}
	add("files left", strings.Join(r.FilesLeft, ", "))
	add("work directory kept", r.KeptDir)
	return facts
}

func newPageTree(list processList) pageTree {
	rows, rest := layOut(list.census, fullReportLimits.processes)
	tree := pageTree{Kind: list.kind, Title: list.title.text, Findings: pageLines(list.findings(fullReportLimits)), Rest: describeRest(rest)}
	for _, row := range rows {
		tree.Processes = append(tree.Processes, pageProcess{
			Depth: row.depth, PID: row.process.PID, Command: commandOf(row.process), Facts: factsOf(row.process),
			Notes: pageLines(notesOf(row.process, fullReportLimits)), Cause: text.Line(row.process.Cause), Inspection: text.Block(row.process.Inspection),
		})
	}
	return tree
}

// notable reports whether a reader is likely to want the case's output.
func (c caseSummary) notable() bool { return !c.verdict.Good() || c.flaky || c.leaked || c.survived }

// outputAllowances returns the most bytes to show of a stream, by whether its case is notable.
func (r *Run) outputAllowances() map[bool]int {
	sizes := make(map[bool][]int32)
	for _, e := range r.entries {
		for _, attempt := range e.attempts {
			sizes[e.notable()] = append(sizes[e.notable()], attempt.Kept[:]...)
		}
	}
	return map[bool]int{
		true:  min(fairShare(sizes[true], notableOutput), maxStreamShown),
		false: min(fairShare(sizes[false], otherOutput), maxStreamShown),
	}
}

// fairShare returns the largest cap under which sizes add up to no more than
// budget, so that only the longest are cut.
func fairShare(sizes []int32, budget int) int {
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := budget / (len(sizes) - i); int(size) > share {
			return share
		}
		budget -= int(size)
	}
	return math.MaxInt
}
