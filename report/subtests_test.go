package report

import (
	"path/filepath"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestSubtestsAreInTheReports(t *testing.T) {
	r := resultOf("p:T", model.Failed, "T/<b>: no")
	r.Subtests, r.MoreSubtests = []model.Subtest{
		{Name: "T/a", Verdict: model.Passed}, {Name: "T/<b>", Verdict: model.Failed, Reason: "no\x1b"},
		{Name: "T/c", Verdict: model.Skipped, Reason: "later"}, {Name: "T/d", Verdict: model.Broken},
	}, 7
	events := eventsOf(1, r)
	run := open(t, store(t, events))
	same(t, "cases", 1, run.Summary().Total())
	contains(t, document(t, run, Text), "subtests: 1 passed, 1 failed, 1 broken, 1 skipped, 7 more that are not stored")
	contains(t, document(t, run, JSON), `{"name":"T/c","verdict":"skipped","reason":"later","duration_ns":0}`, `"more_subtests":7`)
	contains(t, document(t, run, HTML), "skipped: later")
	checkPrintable(t, document(t, run, HTML))

	path := writeDocument(t, events, JUnit)
	xmllint(t, "--noout", "--dtdvalid", filepath.Join("testdata", "junit.dtd"), path)
	same(t, "JUnit", `5 5 5 2 1 1 no\x1b`, xmllint(t, "--xpath", `concat(count(//testcase), ' ', /*/@tests, ' ', //testsuite/@tests, ' ',
		//testsuite/@failures, ' ', //testsuite/@errors, ' ', //testsuite/@skipped, ' ', //testcase[@name='T/<b>']/failure/@message)`, path))
}
