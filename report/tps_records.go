package report

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/text"
)

const tpsHeader = `Content-Type: application/X-atf-tps; version="3"` + "\n\n"

func (s *tpsStream) header(started *model.RunStarted) {
	s.start = started.Time
	s.info("atf.version", strings.TrimSpace("atfrun "+started.Runner))
	s.info("tests.root", started.Root)
	s.info("time.start", tpsDate(started.Time))
	s.info("uname.sysname", started.Host.System)
	s.info("uname.nodename", started.Host.Name)
	s.info("uname.release", started.Host.Release)
	s.info("uname.version", started.Host.Version)
	s.info("uname.machine", started.Host.Machine)
	for _, variable := range started.Environment {
		s.info("env", variable)
	}
}

func (s *tpsStream) info(key, value string) {
	if value != "" {
		fmt.Fprintf(s.out, "info: %s, %s\n", key, text.Line(value))
	}
}

func (s *tpsStream) count() {
	if !s.counted {
		s.counted = true
		fmt.Fprintf(s.out, "tps-count: %d\n", len(s.programs))
	}
}

func (s *tpsStream) writeCase(program *tpsProgram, c *tpsCase) (done bool, err error) {
	if c.start.IsZero() && !c.final {
		return false, nil
	}
	s.openProgram(program, c.start)
	listing := c.name == model.ListingCase
	if !c.opened && !listing {
		c.opened = true
		fmt.Fprintf(s.out, "tc-start: %s, %s\n", tpsTime(c.start), tpsName(c.name))
	}
	if !c.final {
		return false, nil
	}
	records, err := c.records()
	if err != nil {
		return false, err
	}
	c.records = nil
	if listing {
		program.bogus = string(records)
	} else {
		s.out.putBytes(records)
	}
	if c.end.After(program.end) {
		program.end = c.end
	}
	return true, nil
}

func (s *tpsStream) openProgram(program *tpsProgram, start time.Time) {
	if program.opened {
		return
	}
	program.opened, program.end = true, start
	count := 0
	for _, c := range program.cases {
		if c.name != model.ListingCase {
			count++
		}
	}
	fmt.Fprintf(s.out, "tp-start: %s, %s, %d\n", tpsTime(start), tpsName(program.id), count)
}

func (s *tpsStream) closeProgram(program *tpsProgram) {
	fmt.Fprintf(s.out, "tp-end: %s, %s%s\n", tpsTime(program.end), tpsName(program.id), choose(program.bogus == "", "", ", "+program.bogus))
}

func tpsDate(t time.Time) string { return t.UTC().Format(time.UnixDate) }

// tpsTime pads the microseconds to six digits, so that they have the same value
// whether they are read as an integer, as atf-report does, or as a fraction.
func tpsTime(t time.Time) string {
	return fmt.Sprintf("%d.%06d", max(t.Unix(), 0), t.Nanosecond()/1000)
}

// tpsName replaces what would end a name early: the format has no quoting.
func tpsName(name string) string {
	return strings.Map(func(r rune) rune {
		return choose(r == ' ' || r == ',' || r == ':', '_', r)
	}, cmp.Or(text.Line(name), "_"))
}

// tpsCaseRecords returns the records of a case after its tc-start. In tps a listing
// failure is a bogus program and not a case, so for that it returns only the reason.
func tpsCaseRecords(r *model.Result) []byte {
	state, reason := tpsOutcome(r)
	if r.Case.Name == model.ListingCase {
		return []byte(cmp.Or(reason, state))
	}
	var out bytes.Buffer
	stream := func(record, printable string) {
		for content := range strings.Lines(printable) {
			out.WriteString(record + strings.TrimSuffix(content, "\n") + "\n")
		}
	}
	stream("tc-so:", text.Block(string(joinOutput(r.Stdout))))
	stream("tc-se:", text.Block(string(joinOutput(r.Stderr))))
	stream("tc-se:atfrun: ", plainText(detailLines(r, consoleLimits)))
	fmt.Fprintf(&out, "tc-end: %s, %s, %s", tpsTime(r.Start.Add(timeInSlot(r))), tpsName(r.Case.Name), state)
	if reason != "" {
		out.WriteString(", " + reason)
	}
	out.WriteByte('\n')
	return out.Bytes()
}

// tpsOutcome follows atf-report's rules: there is no "broken", a pass has no
// reason, and everything else must have one.
func tpsOutcome(r *model.Result) (state, reason string) {
	reason = cmp.Or(strings.TrimSpace(text.Line(r.Reason)), "No reason was given")
	switch {
	case r.Verdict == model.Passed:
		return "passed", ""
	case r.Verdict == model.Skipped:
		return "skipped", reason
	case r.Verdict == model.ExpectedFailure:
		return cmp.Or(r.Expectation, model.ExpectFailure).String(), reason
	case r.Verdict == model.Broken && r.TimedOut:
		limit := r.Metadata.Limit()
		if len(r.Hangs) > 0 {
			limit = r.Hangs[0].Limit
		}
		reason = fmt.Sprintf("Test case timed out after %.10g %s", limit.Seconds(), choose(limit == time.Second, "second", "seconds"))
	}
	return "failed", reason
}
