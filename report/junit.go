package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// The schema is junit-10.xsd of Jenkins's xUnit plugin. It allows no count of
// skips on the root and no properties on a case. Details that have no element go
// at the top of the case's system-err, as in kyua.

// maxXMLText keeps each text under the 10 MB that libxml2 reads by default.
const maxXMLText = 8 << 20

type junitWriter struct {
	out     buffer
	run     *Run
	started model.RunStarted
	// save stores a file and returns its path. It may be nil.
	save func(model.Attachment) string
}

// WriteJUnit is [Run.Write] for [JUnit], with the attached files within reach of a CI
// system. It calls save with each file, under a name that is safe and unique, and puts the
// path that save returns into the case's output as [[ATTACHMENT|path]].
func (r *Run) WriteJUnit(w io.Writer, save func(name string, content []byte) (path string)) error {
	out, count := newBuffer(w), 0
	err := r.writeJUnit(out, func(a model.Attachment) string {
		count++
		return save(safeFileName(fmt.Sprint(count), a), joinOutput(a.Content))
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func (r *Run) writeJUnit(out buffer, save func(model.Attachment) string) error {
	w := junitWriter{out, r, r.Started(), save}
	runErrors, summary := r.runErrors(), r.summary
	for _, e := range r.entries {
		summary.addSubtests(e.subtests)
	}
	out.put(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	fmt.Fprintf(out, `<testsuites name="atfrun" tests="%d" failures="%d" errors="%d" time="%s">`+"\n",
		summary.Total()+len(runErrors), summary.Failed, summary.Broken+len(runErrors), text.Seconds(r.Elapsed()))
	for rest := r.entries; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].id.Program == rest[0].id.Program {
			size++
		}
		if err := w.suite(rest[:size], len(rest) == len(r.entries)); err != nil {
			return err
		}
		rest = rest[size:]
	}
	if len(runErrors) > 0 {
		w.runErrorSuite(runErrors)
	}
	out.put("</testsuites>\n")
	return nil
}

// attribute returns s for use within double quotes.
func attribute(s string) string { return text.Markup(text.Clip(text.Line(s), 64<<10)) }

func (w junitWriter) suite(entries []*entry, first bool) error {
	var summary Summary
	var seconds float64
	start := entries[0].start
	for _, e := range entries {
		summary.add(e.caseSummary)
		summary.addSubtests(e.subtests)
		seconds += e.duration.Seconds()
		if e.start.Before(start) {
			start = e.start
		}
	}
	fmt.Fprintf(w.out, `  <testsuite name="%s" tests="%d" failures="%d" errors="%d" skipped="%d" time="%.3f" timestamp="%s" hostname="%s">`+"\n",
		attribute(entries[0].id.Program), summary.Total(), summary.Failed, summary.Broken, summary.Skipped,
		seconds, start.UTC().Format(time.RFC3339), attribute(entries[0].part.started.Host.Name))
	if first {
		w.properties()
	}
	for _, e := range entries {
		if err := w.testCase(e); err != nil {
			return err
		}
	}
	w.out.put("  </testsuite>\n")
	return nil
}

// properties writes the run's properties. They go in the first suite, because the
// root element cannot hold any.
func (w junitWriter) properties() {
	property := func(name, value string) {
		fmt.Fprintf(w.out, `      <property name="%s" value="%s"/>`+"\n", attribute(name), attribute(value))
	}
	w.out.put("    <properties>\n")
	property("cwd", w.started.Root)
	property("atfrun.version", w.started.Runner)
	property("atfrun.strategy", w.started.Strategy)
	if w.started.Seed != nil {
		property("atfrun.seed", fmt.Sprint(*w.started.Seed))
	}
	for i, warning := range w.run.allWarnings() {
		property(fmt.Sprint("atfrun.warning.", i+1), warning)
	}
	for _, variable := range w.started.Environment {
		name, value, _ := strings.Cut(variable, "=")
		property("env."+name, value)
	}
	w.out.put("    </properties>\n")
}

func (w junitWriter) testCase(e *entry) error {
	r, err := e.load()
	if err != nil {
		return err
	}
	w.openCase(r, r.Case.Name, r.Duration)
	notes := plainText(detailLines(r, fullReportLimits))
	w.verdict(e, r, notes)
	if r.Verdict == model.ExpectedFailure {
		notes = outcomeText(r.Outcome) + "\n" + notes
	} else if !r.Verdict.Good() {
		notes = "" // they are in the verdict's element
	}
	if err := e.eachEarlier(func(earlier *model.Result) { w.earlier(earlier, r.Verdict.Good()) }); err != nil {
		return err
	}
	marks, err := w.attachmentMarks(e)
	if err != nil {
		return err
	}
	w.output("      ", r, marks, notes)
	w.out.put("    </testcase>\n")
	w.subtests(e, r)
	return nil
}

// verdict writes the element of a skip or a bad verdict, and nothing for any other. A bad one includes notes.
func (w junitWriter) verdict(e *entry, r *model.Result, notes string) {
	switch {
	case r.Verdict == model.Skipped:
		fmt.Fprintf(w.out, `      <skipped message="%s"/>`+"\n", attribute(r.Reason))
	case !r.Verdict.Good():
		body := text.Line(r.Reason) + "\n" + notes
		if command := rerunCommand(&e.part.started, r.Case); command != "" {
			body += "rerun: " + command + "\n"
		}
		element := choose(r.Verdict == model.Failed, "failure", "error")
		fmt.Fprintf(w.out, `      <%s type="%s" message="%s">%s</%[1]s>`+"\n", element, junitType(r), attribute(r.Reason), content(body))
	}
}

func (w junitWriter) openCase(r *model.Result, name string, duration time.Duration) {
	fmt.Fprintf(w.out, `    <testcase classname="%s" name="%s%s" time="%s">`+"\n",
		attribute(strings.ReplaceAll(r.Case.Program, "/", ".")), attribute(name), roundSuffix(r), text.Seconds(duration))
}

// earlier writes an attempt that was retried, in Maven Surefire's terms.
func (w junitWriter) earlier(r *model.Result, flaky bool) {
	element := choose(flaky, "flaky", "rerun") + choose(r.Verdict == model.Failed, "Failure", "Error")
	fmt.Fprintf(w.out, `      <%s type="%s" message="%s">`+"\n", element, junitType(r), attribute(r.Reason))
	w.element("        ", "stackTrace", plainText(detailLines(r, fullReportLimits)))
	w.output("        ", r, "", "")
	fmt.Fprintf(w.out, "      </%s>\n", element)
}

func (w junitWriter) output(indent string, r *model.Result, marks, notes string) {
	printable := func(output model.Output) string {
		// Escaping may turn one byte into four.
		return text.Block(string(joinOutput(shorten(output, maxXMLText/5))))
	}
	stderr := printable(r.Stderr)
	if notes != "" {
		stderr = "--- atfrun ---\n" + text.Clip(notes, maxXMLText/8) + choose(stderr == "", "", "--- stderr ---\n") + stderr
	}
	w.element(indent, "system-out", marks+printable(r.Stdout))
	w.element(indent, "system-err", stderr)
}

func (w junitWriter) element(indent, name, printable string) {
	if printable != "" {
		fmt.Fprintf(w.out, "%s<%s>%s</%[2]s>\n", indent, name, content(printable))
	}
}

func content(printable string) string { return text.Markup(text.Clip(printable, maxXMLText)) }

// A runError is a problem of the run as a whole. It is written as an extra test
// case, since CI systems look only at cases.
type runError struct{ name, kind, message, details string }

func (r *Run) runErrors() []runError {
	var all []runError
	if len(r.unmatched) > 0 {
		all = append(all, runError{"filters_match", "unmatched", unmatchedText(r.unmatched), ""})
	}
	if !r.summary.Complete {
		all = append(all, runError{"run_is_complete", "incomplete", r.incompleteText(), plainText(r.missingResultLines())})
	}
	return all
}

func (w junitWriter) runErrorSuite(errs []runError) {
	fmt.Fprintf(w.out, `  <testsuite name="atfrun" tests="%d" failures="0" errors="%[1]d" skipped="0" time="0.000">`+"\n", len(errs))
	for _, e := range errs {
		fmt.Fprintf(w.out, `    <testcase classname="atfrun" name="%s" time="0.000">`+"\n", e.name)
		fmt.Fprintf(w.out, `      <error type="%s" message="%s">%s</error>`+"\n", e.kind, attribute(e.message), content(e.details))
		w.out.put("    </testcase>\n")
	}
	w.out.put("  </testsuite>\n")
}

func junitType(r *model.Result) string { return choose(r.TimedOut, "timeout", r.Verdict.String()) }

// subtests writes each subtest as a case of its own, as the converters of go test's output do.
// Their output stays with the parent test.
func (w junitWriter) subtests(e *entry, r *model.Result) {
	for _, subtest := range r.Subtests {
		w.openCase(r, subtest.Name, subtest.Duration)
		w.verdict(e, &model.Result{
			Attempt: model.Attempt{Case: model.CaseID{Program: r.Case.Program, Name: subtest.Name}},
			Outcome: model.Outcome{Verdict: subtest.Verdict, Reason: subtest.Reason},
		}, "")
		w.out.put("    </testcase>\n")
	}
}

// attachmentMarks saves the files of a case's attempts, and returns a line for each. Those
// of the last attempt come first, since GitLab shows only one.
func (w junitWriter) attachmentMarks(e *entry) (string, error) {
	var marks strings.Builder
	for try, attempt := range slices.Backward(e.attempts) {
		if w.save == nil || len(attempt.Attached) == 0 {
			continue
		}
		r, err := e.loadAttempt(try)
		if err != nil {
			return "", err
		}
		for _, a := range r.Attachments {
			marks.WriteString("[[ATTACHMENT|" + text.Line(w.save(a)) + "]]\n")
		}
	}
	return marks.String(), nil
}
