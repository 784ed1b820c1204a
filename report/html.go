package report

import (
	"cmp"
	_ "embed" // the page's style and script
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

var (
	//go:embed assets/page.css
	pageStyle string
	//go:embed assets/page.html
	pageControls string
	//go:embed assets/timeline.js
	timelineScript string
	//go:embed assets/page.js
	pageScript string
)

// writeHTML writes the outcome as HTML, which needs no script, and the cases as
// JSON, which the script shows a page at a time.
func (r *Run) writeHTML(out buffer) error {
	started := r.Started()
	suite := markup(cmp.Or(strings.Trim(path.Base(strings.ReplaceAll(started.Root, `\`, "/")), "."), "test run"))
	status := r.summary.status().text
	fmt.Fprintf(out, `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>%[1]s: %[2]s - atfrun</title>
<style>
%[3]s</style>
</head>
<body>
<header>
<h1><span id="status" class="%[4]s">%[1]s</span> %[2]s</h1>
`, status, suite, pageStyle, choose(r.summary.Green() && r.summary.WithSurvivors == 0, "passed", "failed"))
	r.htmlOutcome(out)
	r.htmlFacts(out, &started)
	r.htmlNotices(out, &started)
	r.htmlFixtures(out)
	out.put("</header>\n")
	if err := r.htmlWithoutScript(out); err != nil {
		return err
	}
	out.put(pageControls)
	if err := r.htmlData(out, started.Time); err != nil {
		return err
	}
	fmt.Fprintf(out, "<script>\n%s%s</script>\n</body>\n</html>\n", timelineScript, pageScript)
	return nil
}

func markup(s string) string { return text.Markup(text.Line(s)) }

func (r *Run) htmlOutcome(out buffer) {
	s := r.summary
	fmt.Fprintf(out, `<p id="counts">%s in %s%s%s</p>`+"\n"+`<div class="bar">`,
		text.Count(s.Total(), "case"), text.Duration(r.Elapsed()), choose(s.String() == "", "", ": "), s)
	for _, share := range []struct {
		class string
		count int
	}{
		{"failed", s.Failed}, {"broken", s.Broken}, {"passed", s.Passed},
		{"expected_failure", s.ExpectedFailures}, {"skipped", s.Skipped}, {"unfinished", s.NotRun},
	} {
		if share.count > 0 {
			fmt.Fprintf(out, `<span class="%s" style="flex-grow:%d"></span>`, share.class, share.count)
		}
	}
	out.put("</div>\n")
}

func (r *Run) htmlFacts(out buffer, started *model.RunStarted) {
	fact := func(name, value string) {
		if value = strings.TrimSpace(value); value != "" {
			fmt.Fprintf(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, markup(value))
		}
	}
	out.put(`<dl class="facts">` + "\n")
	if !started.Time.IsZero() {
		fact("Started", started.Time.UTC().Format("2006-01-02 15:04:05 UTC"))
		fact("Jobs", fmt.Sprint(started.Jobs))
	}
	fact("Strategy", started.Strategy)
	fact("System", started.Host.System+" "+started.Host.Release+" "+started.Host.Machine)
	if len(r.parts) == 1 {
		fact("Host", started.Host.Name)
	} else {
		fact("Merged from", text.Count(len(r.parts), "run"))
	}
	if started.Seed != nil {
		fact("Shuffle seed", fmt.Sprint(*started.Seed))
	}
	fact("Suite", started.Root)
	fact("atfrun", started.Runner)
	var most usageRankings
	for _, e := range r.entries {
		most.add(e.id, e.cpu, e.peakMemory)
	}
	most.each(func(title string, list cappedList) {
		if list.count > 0 {
			fact(title, list.first[0].id.String()+" ("+list.first[0].note+")")
		}
	})
	out.put("</dl>\n")
}

func (r *Run) htmlNotices(out buffer, started *model.RunStarted) {
	folded := func(title, printable string) {
		if printable != "" {
			fmt.Fprintf(out, "<details><summary>%s</summary><pre>%s</pre></details>\n", title, text.Markup(printable))
		}
	}
	list := func(items []string) string {
		var lines []line
		for _, item := range items {
			lines = append(lines, line{{plain, text.Line(item)}})
		}
		return plainText(lines)
	}
	if !r.summary.Complete {
		fmt.Fprintf(out, `<div id="incomplete" class="notice failed" role="alert"><p>%s</p>`+"\n", markup(r.incompleteText()))
		folded("Cases without a result", plainText(r.missingResultLines()))
		out.put("</div>\n")
	}
	if len(r.unmatched) > 0 {
		fmt.Fprintf(out, `<div class="notice failed" role="alert"><p>%s</p></div>`+"\n", markup(unmatchedText(r.unmatched)))
	}
	if warnings := r.allWarnings(); len(warnings) > 0 {
		fmt.Fprintf(out, `<div class="notice warning"><p>Warning: %s</p>`+"\n", markup(warnings[0]))
		folded(text.Count(len(warnings)-1, "more warning"), list(warnings[1:]))
		out.put("</div>\n")
	}
	folded("Environment", list(started.Environment))
}

// htmlWithoutScript writes the list that is shown where scripts are forbidden, as
// they are in Jenkins's artefacts.
func (r *Run) htmlWithoutScript(out buffer) error {
	const maxNamed = 1000
	out.put(`<div id="static">` + "\n<p>Output, search and the timeline need JavaScript.</p>\n<ul>\n")
	named := 0
	for _, e := range r.entries {
		if !e.notable() {
			continue
		}
		if named++; named > maxNamed {
			out.put("<li>and more</li>\n")
			break
		}
		result, err := e.load()
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "<li><code>%s</code>: %s%s", markup(e.id.String()),
			text.Markup(consoleLimits.clip(outcomeText(result.Outcome))), choose(e.flaky, " (flaky)", ""))
		if lines := detailLines(result, consoleLimits); len(lines) > 0 {
			fmt.Fprintf(out, "<pre>%s</pre>", text.Markup(plainText(lines)))
		}
		out.put("</li>\n")
	}
	out.put("</ul>\n</div>\n")
	return nil
}

// htmlData writes the cases as JSON. The encoder escapes "<", so nothing in
// them can end the element.
func (r *Run) htmlData(out buffer, origin time.Time) error {
	encoder := json.NewEncoder(out)
	fmt.Fprintf(out, `<script type="application/json" id="data">`+"\n"+`{"elapsed":%v,"unfinished":[`, milliseconds(r.Elapsed()))
	for i, attempt := range r.unfinished() {
		out.put(comma(i))
		err := encoder.Encode(pageAttempt{
			ID: text.Line(attempt.Case.String()), Verdict: "unfinished", Slot: attempt.Slot, Start: milliseconds(attempt.Start.Sub(origin)),
		})
		if err != nil {
			return err
		}
	}
	out.put("]")
	if fixtures := r.pageFixtures(origin); len(fixtures) > 0 {
		out.put(`,"fixtures":`)
		if err := encoder.Encode(fixtures); err != nil {
			return err
		}
	}
	out.put(`,"cases":[` + "\n")
	allowance, fileAllowance := r.outputAllowances(), r.attachmentAllowance()
	for i, e := range r.entries {
		out.put(comma(i) + "[")
		for try := range e.attempts {
			result, err := e.loadAttempt(try)
			if err != nil {
				return err
			}
			out.put(comma(try))
			attempt := newPageAttempt(result, &e.part.started, origin, allowance[e.notable()])
			attempt.Files = pageFiles(result, fileAllowance)
			if err := encoder.Encode(attempt); err != nil {
				return err
			}
		}
		out.put("]")
	}
	out.put("]}\n</script>\n")
	return nil
}
