package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/guard"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

func (c *execCmd) printOutcome(outcome guard.Outcome) {
	// A stalled reader of stderr must not keep exec running past its limit.
	if limit := c.Timeout.Get(); limit > 0 {
		outlet.HurryAfter(max(limit-outcome.Duration, time.Nanosecond))
	}
	c.printEnd(outcome)
	if n := outcome.Survivors.Count(); n > 0 {
		c.printProcesses("could not end "+countProcesses(n), outcome.Survivors)
	}
	for _, warning := range outcome.Warnings {
		if !c.Quiet {
			printError("warning: " + warning)
		}
	}
}

func (c *execCmd) printEnd(outcome guard.Outcome) {
	switch hang := outcome.Hang; {
	case hang != nil && outcome.Excess != "":
		c.printHang("the command "+outcome.Excess+"; killed "+countProcesses(hang.Tree.Count()), *hang)
	case hang != nil:
		c.printHang(fmt.Sprint("timed out after ", hang.Limit, "; killed ", countProcesses(hang.Tree.Count())), *hang)
	case outcome.Excess != "" && !c.Quiet:
		printError("the command " + outcome.Excess)
	}
	if n := outcome.Leaks.Count(); n > 0 && c.leaks() != runner.LeaksIgnore && !c.Quiet {
		c.printProcesses("the command leaked "+countProcesses(n)+", now killed", outcome.Leaks)
	}
}

func (c *execCmd) printHang(title string, hang model.Hang) {
	outlet.Hurry() // a limit has passed or SIGTERM has come, and a stuck reader must not outlast either
	if !c.Quiet {
		printSection(title, report.DrawHang(hang, c.treeOptions()))
	}
}

func (c *execCmd) printProcesses(title string, census model.Census) {
	printSection(title, report.DrawTree(census, c.treeOptions()))
}

func (c *execCmd) treeOptions() report.TreeOptions {
	return report.TreeOptions{Limit: 40, Color: c.enabled(os.Stderr)}
}

func printSection(title string, lines []string) {
	fmt.Fprintln(outlet.Stderr(), strings.Join(append([]string{"atfrun: " + title + ":"}, lines...), "\n    "))
}

// execJSON is the document of "exec --json". Where a case of the JSON report has a
// field of the same name, it has the same form.
type execJSON struct {
	Version       int             `json:"version"`
	Argv          []string        `json:"argv"`
	Error         string          `json:"error,omitempty"`
	Exit          *model.Exit     `json:"exit,omitempty"`
	Duration      time.Duration   `json:"duration_ns"`
	Usage         model.Usage     `json:"usage"`
	Reason        string          `json:"reason,omitempty"`
	TimedOut      bool            `json:"timed_out"`
	Hangs         []model.Hang    `json:"hangs,omitempty"`
	Cuts          []model.Hang    `json:"cuts,omitempty"`
	Leaks         []model.Process `json:"leaks"`
	MoreLeaks     map[string]int  `json:"more_leaks,omitempty"`
	Survivors     []model.Process `json:"survivors"`
	MoreSurvivors map[string]int  `json:"more_survivors,omitempty"`
	Warnings      []string        `json:"warnings,omitempty"`
}

func writeExecJSON(w io.Writer, argv []string, outcome guard.Outcome, runErr error) error {
	document := execJSON{
		Version: 1, Argv: argv, Exit: outcome.Exit, Duration: outcome.Duration, Usage: outcome.Usage, Warnings: outcome.Warnings,
		Leaks: append([]model.Process{}, outcome.Leaks.Processes...), MoreLeaks: outcome.Leaks.More,
		Survivors: append([]model.Process{}, outcome.Survivors.Processes...), MoreSurvivors: outcome.Survivors.More,
	}
	if outcome.Excess != "" {
		document.Reason = "The command " + outcome.Excess
	}
	if runErr != nil {
		document.Error = runErr.Error()
	}
	for _, hang := range []*model.Hang{outcome.Terminated, outcome.Hang} {
		switch {
		case hang == nil:
		case hang.Cause == model.CauseTimeout:
			document.TimedOut, document.Hangs = true, []model.Hang{*hang}
		default:
			document.Cuts = append(document.Cuts, *hang)
		}
	}
	return json.NewEncoder(w).Encode(document)
}
