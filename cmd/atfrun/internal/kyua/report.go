package kyua

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/report"
)

// A section is the part of a report that lists one verdict.
type section struct {
	word, title string
	verdict     model.Verdict
}

const defaultSections = "skipped,xfail,broken,failed"

func parseSections(list string) ([]section, error) {
	all := []section{
		{"passed", "Passed tests", model.Passed},
		{"skipped", "Skipped tests", model.Skipped},
		{"xfail", "Expected failures", model.ExpectedFailure},
		{"broken", "Broken tests", model.Broken},
		{"failed", "Failed tests", model.Failed},
	}
	var chosen []section
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		i := slices.IndexFunc(all, func(s section) bool { return s.word == word })
		if i < 0 {
			return nil, kyuaError("Unknown result type '" + word + "'")
		}
		chosen = append(chosen, all[i])
	}
	if len(chosen) == 0 {
		return all, nil
	}
	return chosen, nil
}

func resultsOption(into *string) getopt.Option {
	*into = latestResults
	return getopt.Option{Short: "r", Long: "results-file", Argument: "file", Set: setPath(into),
		Help: "A results file, or the id of a run (default: the latest run of the suite in this directory)."}
}

func outputOption(into *string) getopt.Option {
	*into = "/dev/stdout"
	return getopt.Option{Long: "output", Argument: "path", Set: setPath(into), Help: "The file to write (default: standard output)."}
}

func (k *invocation) reportCommand() command {
	var results, output string
	r, list := &textReport{lines: map[model.Verdict][]string{}}, defaultSections
	return command{
		name: "report", arguments: "[filter ...]", help: "Prints the results of a run.", maxArgs: anyNumber,
		options: []getopt.Option{
			resultsOption(&results), outputOption(&output),
			{Long: "verbose", Set: getopt.Flag(&r.verbose), Help: "Adds the properties and output of each listed case."},
			{Long: "results-filter", Argument: "types", Set: getopt.Text(&list), Help: "The verdicts to list, or all if empty (default: " + defaultSections + ")."},
		},
		run: func(filters []string) (err error) {
			if r.sections, err = parseSections(list); err != nil {
				return err
			}
			if r.filter, err = suite.NewKyuaFilter(filters); err != nil {
				return err
			}
			if err := k.writeReport(results, output, r.write); err != nil {
				return err
			}
			return k.checkFilters(r.filter)
		},
	}
}

// writeReport opens the run before the output, so that a mistake does not truncate
// an earlier report.
func (k *invocation) writeReport(results, output string, write func(io.Writer, *report.Run, string) error) error {
	return withRun(results, func(run *report.Run, path string) error {
		file, err := openOutput(output)
		if err != nil {
			return err
		}
		out := escapeIfTerminal(file)
		k.warnOfRun(run)
		return cmp.Or(write(out, run, path), out.Close(), file.Close())
	})
}

type textReport struct {
	verbose  bool
	sections []section
	filter   *suite.Filter

	lines         map[model.Verdict][]string
	withSurvivors []string
	total         int
	start, end    time.Time
	elapsed       time.Duration
}

func (t *textReport) write(w io.Writer, run *report.Run, path string) error {
	out := bufio.NewWriter(w)
	if t.verbose {
		writeContext(out, run.Started())
	}
	for result, err := range run.Results() {
		if err != nil {
			return err
		}
		if !t.filter.Match(result.Case) {
			continue
		}
		t.count(result)
		if t.verbose && slices.ContainsFunc(t.sections, func(s section) bool { return s.verdict == result.Verdict }) {
			writeCase(out, result)
		}
	}
	for _, s := range t.sections {
		if lines := t.lines[s.verdict]; len(lines) > 0 {
			fmt.Fprintf(out, "===> %s\n%s\n", s.title, strings.Join(lines, "\n"))
		}
	}
	if len(t.withSurvivors) > 0 {
		fmt.Fprintf(out, "===> Tests whose processes could not be killed\n%s\n", strings.Join(t.withSurvivors, "\n"))
	}
	if problems := run.Problems(); len(problems) > 0 {
		fmt.Fprintf(out, "===> Incomplete run\n%s\n", report.Printable(strings.Join(problems, "; ")))
	}
	t.writeSummary(out, path)
	return out.Flush()
}

func (t *textReport) count(r *model.Result) {
	t.lines[r.Verdict] = append(t.lines[r.Verdict], report.ResultLine(r))
	if r.HasSurvivors() {
		t.withSurvivors = append(t.withSurvivors, report.Printable(r.Case.String()))
	}
	t.total++
	t.elapsed += r.Duration
	if t.total == 1 || r.Start.Before(t.start) {
		t.start = r.Start
	}
	if end := r.Start.Add(r.Duration); end.After(t.end) {
		t.end = end
	}
}

func (t *textReport) writeSummary(out io.Writer, path string) {
	fmt.Fprintf(out, "===> Summary\nResults read from %s\n", report.Printable(path))
	fmt.Fprintf(out, "Test cases: %d total, %d skipped, %d expected failures, %d broken, %d failed\n", t.total,
		len(t.lines[model.Skipped]), len(t.lines[model.ExpectedFailure]), len(t.lines[model.Broken]), len(t.lines[model.Failed]))
	if t.verbose && t.total > 0 {
		writeTimes(out, t.start, t.end)
	}
	fmt.Fprintf(out, "Total time: %.3fs\n", t.elapsed.Seconds())
}

func writeTimes(out io.Writer, start, end time.Time) {
	const layout = "2006-01-02T15:04:05.000000Z"
	fmt.Fprintf(out, "Start time: %s\nEnd time:   %s\n", start.UTC().Format(layout), end.UTC().Format(layout))
}

func writeContext(out io.Writer, started model.RunStarted) {
	fmt.Fprintf(out, "===> Execution context\nCurrent directory: %s\n", report.Printable(started.Root))
	if len(started.Environment) == 0 {
		fmt.Fprintln(out, "No environment variables recorded")
		return
	}
	fmt.Fprintln(out, "Environment variables:")
	for _, variable := range slices.Sorted(slices.Values(started.Environment)) {
		fmt.Fprintf(out, "    %s\n", report.Printable(variable))
	}
}

func writeCase(out io.Writer, r *model.Result) {
	fmt.Fprintf(out, "===> %s\nResult:     %s\n", report.Printable(r.Case.String()), outcomeText(r.Outcome))
	writeTimes(out, r.Start, r.Start.Add(r.Duration))
	fmt.Fprintf(out, "Duration:   %.3fs\n\nMetadata:\n", r.Duration.Seconds())
	for _, property := range shownMetadata(r.Case.Name, &r.Metadata).AllProperties() {
		line := property.Name + " = " + property.Value
		if property.Value == "" {
			line = property.Name + " is empty"
		}
		fmt.Fprintf(out, "    %s\n", report.Printable(line))
	}
	if r.Stdout.Size() > 0 {
		fmt.Fprintf(out, "\nStandard output:\n%s", joinOutput(r.Stdout))
	}
	stderr := joinOutput(r.Stderr)
	writeDiagnostics(stderr, r)
	for _, warning := range caseWarnings(r) {
		fmt.Fprintf(stderr, "atfrun: %s\n", warning)
	}
	if stderr.Len() > 0 {
		fmt.Fprintf(out, "\nStandard error:\n%s", stderr)
	}
}

func joinOutput(output model.Output) *bytes.Buffer {
	text := bytes.NewBuffer(slices.Clone(output.Head))
	if output.Omitted > 0 {
		fmt.Fprintf(text, "\n[%d bytes left out]\n", output.Omitted)
	}
	text.Write(output.Tail)
	return text
}
