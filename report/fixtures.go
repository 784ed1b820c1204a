package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

// A storedFixture is what a stored run says of one fixture.
type storedFixture struct {
	model.FixtureFinished
	// Finished is false if the run stops before the fixture's end. Only its start is then known.
	Finished bool `json:"finished"`
}

func (p *part) indexFixtureStart(started *model.FixtureStarted) {
	fixture := &storedFixture{FixtureFinished: model.FixtureFinished{FixtureStarted: *started}}
	p.fixtures, p.fixturesUp[started.Name] = append(p.fixtures, fixture), fixture
	p.noteTime(started.Start)
}

func (p *part) indexFixtureEnd(finished *model.FixtureFinished) {
	if p.fixturesUp[finished.Name] == nil {
		p.indexFixtureStart(&finished.FixtureStarted)
	}
	*p.fixturesUp[finished.Name] = storedFixture{*finished, true}
	delete(p.fixturesUp, finished.Name)
	p.noteTime(finished.Start.Add(finished.Duration))
}

func (c *Console) showFixtureStart(f *model.FixtureStarted) {
	if len(f.Command) > 0 { // a set-up case has a line of its own
		c.showFixtureLine(f.Name, "is starting: "+consoleLimits.clip(text.Command(c.started.Host.OS, f.Command)))
	}
}

func (c *Console) showFixtureEnd(f *model.FixtureFinished) {
	details := fixtureDetails(f, consoleLimits)
	if len(f.Command) == 0 && len(details) == 0 {
		return
	}
	c.showFixtureLine(f.Name, "is over after "+text.Duration(f.Duration))
	indent := strings.Repeat(" ", choose(c.aligned, labelWidth+1, 4))
	for _, detail := range details {
		c.println(indent + c.colours.join(detail, ""))
	}
}

func (c *Console) showFixtureLine(name, status string) {
	lead := c.colours.paint(info, "fixture:")
	if c.aligned {
		lead = c.label(styled{info, "Fixture"})
	}
	c.println(lead + " " + consoleLimits.clip(text.Line(name)) + " " + status)
}

// fixtureDetails returns the lines that say what was found at a fixture's end.
func fixtureDetails(f *model.FixtureFinished, limits textLimits) []line {
	var lines []line
	if n := f.Ended.Count(); n > 0 {
		lines = processList{title: styled{plain, "ended " + text.Count(n, "process")}, census: f.Ended}.lines(limits)
	}
	return append(lines, detailLines(&model.Result{Survivors: f.Survivors, Warnings: f.Warnings, KeptDir: f.KeptDir}, limits)...)
}

func (f *storedFixture) outcomeText() string {
	switch {
	case !f.Finished:
		return "its end is not recorded"
	case f.Failure != "":
		return text.Line(f.Failure)
	}
	return "ready after " + text.Duration(f.ReadyAfter)
}

// A pageFixture is a fixture as the timeline draws it. Its times are as in a pageAttempt.
type pageFixture struct {
	// Lane numbers the fixtures by name, anew for each of the merged runs.
	Lane    int     `json:"lane"`
	Name    string  `json:"name"`
	Outcome string  `json:"outcome"`
	Failed  bool    `json:"failed,omitempty"`
	Start   float64 `json:"start"`
	End     float64 `json:"end"`
}

func (r *Run) pageFixtures(origin time.Time) (bars []pageFixture) {
	type laneName struct {
		part *part
		name string
	}
	lanes := map[laneName]int{}
	for _, p := range r.parts {
		for _, f := range p.fixtures {
			name := laneName{p, f.Name}
			lanes[name] = cmp.Or(lanes[name], len(lanes)+1)
			end := choose(f.Finished, f.Start.Add(max(f.Duration, 0)), p.latest)
			bars = append(bars, pageFixture{
				Lane: lanes[name], Name: text.Line(f.Name), Outcome: f.outcomeText(), Failed: f.Failure != "",
				Start: milliseconds(f.Start.Sub(origin)), End: milliseconds(end.Sub(origin)),
			})
		}
	}
	return bars
}

// htmlFixtures writes a folded block for each of the first fixtures that have anything to show.
func (r *Run) htmlFixtures(out buffer) {
	const maxShown = 30
	shown := 0
	for _, p := range r.parts {
		for _, f := range p.fixtures {
			lines := fixtureDetails(&f.FixtureFinished, fullReportLimits)
			lines = append(lines, fullReportLimits.tail("stdout", model.Output{Head: []byte(f.Stdout)})...)
			lines = append(lines, fullReportLimits.tail("stderr", model.Output{Head: []byte(f.Stderr)})...)
			if len(lines) > 0 && shown < maxShown {
				shown++
				fmt.Fprintf(out, "<details><summary>Fixture %s: %s</summary><pre>%s</pre></details>\n",
					markup(f.Name), text.Markup(f.outcomeText()), text.Markup(plainText(lines)))
			}
		}
	}
}
