package kyua

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/report"
)

// warn prints a warning, after flushing stdout to keep the two in order.
func (k *invocation) warn(text string) {
	k.log.add(logWarning, text)
	_ = k.stdout.Flush() // The writer keeps its error for Main.
	fmt.Fprintf(outlet.Stderr(), "kyua: W: %s.\n", report.Printable(strings.TrimSuffix(text, ".")))
}

// checkFilters warns of each filter that matched nothing, and returns [exit.Bad] if
// there is one.
func (k *invocation) checkFilters(filter *suite.Filter) error {
	var err error
	for _, unmatched := range filter.Unmatched() {
		k.warn("No test cases matched by the filter '" + unmatched.Pattern + "'")
		err = exit.Bad
	}
	return err
}

// warnOfSurvivors adds a warning, since kyua's summary has no place for survivors.
func (k *invocation) warnOfSurvivors(summary report.Summary) {
	if summary.WithSurvivors > 0 {
		k.warn(fmt.Sprintf("Processes of %d of the cases could not be killed, and may still be running", summary.WithSurvivors))
	}
}

// printWarnings prints as warnings the parts of an event that kyua's output has no place for.
func (k *invocation) printWarnings(event model.Event) {
	switch event := event.(type) {
	case *model.Warning:
		// Filters that match nothing are reported last, in kyua's words.
		if event.Filter == nil {
			k.warn(event.Text)
		}
	case *model.CaseFinished:
		for _, warning := range caseWarnings(&event.Result) {
			k.warn(event.Case.String() + ": " + warning)
		}
	}
}

func caseWarnings(r *model.Result) []string {
	all := slices.Clone(r.Warnings)
	if r.Leaks.Count() > 0 {
		all = append(all, "killed what it left running: "+describeProcesses(r.Leaks))
	}
	if r.Survivors.Count() > 0 {
		all = append(all, "could not kill: "+describeProcesses(r.Survivors))
	}
	return all
}

func describeProcesses(census model.Census) string {
	const maxShown = 3
	var names []string
	for _, p := range census.Processes[:min(maxShown, len(census.Processes))] {
		names = append(names, fmt.Sprintf("%.100s (pid %d)", cmp.Or(strings.Join(p.Argv, " "), p.Name), p.PID))
	}
	if more := census.Count() - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}

func (k *invocation) warnOfRun(run *report.Run) {
	for _, problem := range run.Problems() {
		k.warn("The run is incomplete: " + problem)
	}
	k.warnOfSurvivors(run.Summary())
}
