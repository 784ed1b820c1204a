package speed

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// BenchmarkLongestFirst runs many short cases with a few long ones at the end, with four jobs.
// The best schedule is taken to be the cases' sleeps, divided evenly and with no cost for a case.
func BenchmarkLongestFirst(b *testing.B) {
	const jobs = 4
	sleeps := append(slices.Repeat([]int{50}, 200), 2000, 3000, 4000) // in milliseconds
	var bodies strings.Builder
	total := 0
	for i, ms := range sleeps {
		// The names are padded because cases are listed in order of name.
		fmt.Fprintf(&bodies, "ATF_TC_WITHOUT_HEAD(c%03[1]d);\nATF_TC_BODY(c%03[1]d, tc) { poll(0, 0, %d); }\n", i, ms)
		total += ms
	}
	t := newTrack(b)
	t.compile("program", "#include <atf-c.h>\n#include <poll.h>\n"+bodies.String()+
		"ATF_TP_ADD_TCS(tp) {\n"+repeat(len(sleeps), "ATF_TP_ADD_TC(tp, c%03d);\n")+"return atf_no_error();\n}\n", "-latf-c")
	t.register(1)
	test := []string{t.atfrun, "test", "-j", fmt.Sprint(jobs)}
	withEmptyStore := append([]string{"/bin/sh", "-c", `ATFRUN_STORE=$(mktemp -d) exec "$@"`, "sh"}, test...)
	ms := t.race(runs, test, withEmptyStore) // the run that warms up stores the timings
	best := float64(max(total/jobs, slices.Max(sleeps)))
	b.ReportMetric(ms[0], "atfrun-ms")
	b.ReportMetric(ms[0]/best, "atfrun/best")
	b.ReportMetric(ms[1]/ms[0], "listed/atfrun")
}
