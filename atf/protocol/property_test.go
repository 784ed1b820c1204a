package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func TestAnyListingReadsBack(t *testing.T) {
	text := rapid.StringMatching(`[^\r\n]*`)
	rapid.Check(t, func(t *rapid.T) {
		descriptions := rapid.MapOfN(rapid.StringMatching(`[^\r\n]+`), text, 1, 20).Draw(t, "cases")
		names := slices.Sorted(maps.Keys(descriptions))
		stdout := listingHeader + "\n"
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			stdout += fmt.Sprintf("\nident: %s\nX-name: %[1]s\ndescr: %s\n", name, descriptions[name])
		}
		cases, warnings := Cases(program(model.ATF, model.Kyua), Ending{}, iotest.OneByteReader(strings.NewReader(stdout)), model.Output{})
		if len(cases) != len(names) || len(warnings) > 0 {
			t.Fatalf("got %q, with warnings %q", namesOrReason(cases), warnings)
		}
		for i, c := range cases {
			if c.Name != names[i] || c.Metadata.Description != descriptions[c.Name] || c.Metadata.Custom["name"] != c.Name {
				t.Fatalf("case %d is %q with %+v", i, c.Name, c.Metadata)
			}
		}
	})
}

// atf-run accepts all that kyua does, with the same reason, unless that has blanks at an end or is empty.
func TestAGoodVerdictHoldsInBothDialects(t *testing.T) {
	results := rapid.StringMatching(`passed\n|(failed|skipped|broken|expected_(failure|death|timeout|(exit|signal)(\([0-2]\))?)): [^\s]([^\r\n]{0,3}[^\s])?\n`)
	endings := rapid.SampledFrom([]Ending{exited(0), exited(0), exited(1), exited(2), signalled(1), signalled(2), {TimedOut: true}})
	rapid.Check(t, func(t *rapid.T) {
		result := results.Draw(t, "result")
		e := evidence(result, endings.Draw(t, "ending"))
		kyua, atfRun := judgeATF(model.Kyua, e, false), judgeATF(model.ATFRun, e, false)
		if kyua.Verdict.Good() != atfRun.Verdict.Good() || kyua.Verdict.Good() && show(kyua) != show(atfRun) {
			t.Fatalf("kyua: %s; atf-run: %s", show(kyua), show(atfRun))
		}
		if crlf := judgeATF(model.Kyua, evidence(strings.ReplaceAll(result, "\n", "\r\n"), e.Ending), true); show(crlf) != show(kyua) {
			t.Fatalf("with LF: %s; with CRLF: %s", show(kyua), show(crlf))
		}
	})
}

func TestTAPCountsTopLevelAssertionsAlone(t *testing.T) {
	noise := rapid.StringMatching(`((#[^\n]*|    (not )?ok 1|    1\.\.5|  ---|  \.\.\.|okay|)\n){0,3}`)
	name := rapid.StringMatching(`( [0-9]+)?( - (skip|todo|\\# TODO|a#skip|é| )*)?`)
	directive := rapid.SampledFrom([]string{"", "", " # TODO", " # skip why"})
	rapid.Check(t, func(t *rapid.T) {
		total, bad, stdout := rapid.IntRange(1, 10).Draw(t, "total"), 0, ""
		for range total {
			status, excuse := rapid.SampledFrom([]string{"ok", "ok", "not ok"}).Draw(t, "status"), directive.Draw(t, "directive")
			if status != "ok" && excuse == "" {
				bad++
			}
			stdout += noise.Draw(t, "noise") + status + name.Draw(t, "name") + excuse + "\n"
		}
		want := "passed"
		if bad > 0 {
			want = fmt.Sprintf("failed: %d of %d tests failed", bad, total)
		}
		plan := fmt.Sprintf("1..%d\n", total)
		for _, stream := range []string{plan + stdout, stdout + plan} {
			if got, _, _ := strings.Cut(judgeStdout(model.TAP, "main", stream, exited(0)), "\n"); got != want {
				t.Fatalf("%q: got %s, want %s", stream, got, want)
			}
		}
	})
}
