package report

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func TestUnknownInterfaceIsReported(t *testing.T) {
	later := filepath.Join("testdata", "runs", "v1-later-kind")
	const detail = "interface: futuretest (unknown to this version of atfrun)"
	for name, test := range map[string]struct {
		dirs   []string
		passed int
	}{
		"alone":  {[]string{later}, 2},
		"merged": {[]string{store(t, passes("p:a")), later}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			run := open(t, test.dirs...)
			same(t, "summary", Summary{Complete: true, Passed: test.passed, Failed: 1}, run.Summary())
			same(t, "failed", []model.CaseID{caseID("new:fails")}, run.Failed())
			readAll(t, run, reading{test.passed + 1, false})
			for format, want := range map[Format]struct {
				text     string
				attempts int
			}{
				Text: {detail, 3}, JUnit: {detail, 3}, TAP: {detail, 3}, TPS: {detail, 2}, // tps has only last attempts
				JSON: {`"interface":"futuretest"`, 3}, Events: {`"interface":"futuretest"`, 3}, HTML: {`["interface","futuretest"]`, 3},
			} {
				doc := document(t, run, format)
				contains(t, doc, "2 is not 3", "printed")
				same(t, format.String()+": attempts that name the kind", want.attempts, strings.Count(doc, want.text))
			}
		})
	}

	var names []string
	for result, err := range open(t, later).Results() {
		must(t, err)
		same(t, "can be run", result.UnknownInterface == "", slices.Contains(model.Interfaces(), result.Interface))
		names = append(names, result.UnknownInterface)
	}
	same(t, "unknown names", []string{"futuretest", "futuretest", ""}, names)
}

func TestVerdictDecidesForAnUnknownInterface(t *testing.T) {
	for name, test := range map[string]struct {
		fields          string
		complete, green bool
	}{
		"a pass":          {`"verdict":"passed","interface":"futuretest"`, true, true},
		"a hostile name":  {`"verdict":"passed","interface":"\u001b[2J</script>]]>\nnot ok 9"`, true, true},
		"no interface":    {`"verdict":"passed"`, true, true},
		"no verdict":      {`"interface":"futuretest"`, true, false},
		"unknown verdict": {`"verdict":"splendid","interface":"futuretest"`, false, false},
		"an empty name":   {`"verdict":"passed","interface":""`, false, false},
		"a number":        {`"verdict":"passed","interface":7`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			run := open(t, edited(t, replacing(`"verdict":"passed","interface":"atf"`, test.fields)))
			same(t, "complete", test.complete, run.Summary().Complete)
			readAll(t, run, reading{2, test.green})
		})
	}
}
