package atfreport

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/tps"
	"github.com/atfrun/atfrun/report"
)

// csv writes a row for each case and program. As in atf-report nothing is quoted: only
// the last field can hold a comma.
type csv struct {
	out       io.Writer
	program   string
	hasFailed bool
}

func newCSV(out io.Writer) format { return &csv{out: out} }

func (c *csv) record(r *tps.Record) {
	switch {
	case r.Kind == tps.ProgramStart:
		c.program, c.hasFailed = r.Name, false
	case r.Kind == tps.CaseEnd:
		c.hasFailed = c.hasFailed || !r.Verdict.Good()
		c.row("tc", r.Duration, c.program, r.Name, r.State(), r.Reason)
	case r.Kind != tps.ProgramEnd:
	case r.Reason != "":
		c.row("tp", r.Duration, r.Name, "bogus", r.Reason)
	case c.hasFailed:
		c.row("tp", r.Duration, r.Name, "failed")
	default:
		c.row("tp", r.Duration, r.Name, "passed")
	}
}

func (c *csv) end(problem string) {
	if problem != "" {
		c.row("tp", 0, problemProgram, "bogus", problem)
	}
}

// row leaves out an empty last field.
func (c *csv) row(kind string, d time.Duration, fields ...string) {
	if last := len(fields) - 1; fields[last] == "" {
		fields = fields[:last]
	}
	fmt.Fprintf(c.out, "%s, %s, %s\n", kind, seconds(d), report.Printable(strings.Join(fields, ", ")))
}
