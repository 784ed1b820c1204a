package report

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
)

func onGitHub(t *testing.T, used int64, events []model.Event) (annotations []string, summary string) {
	var commands, markdown strings.Builder
	sendAndClose(t, NewGitHub(GitHubOptions{Commands: &commands, Summary: &markdown, SummaryUsed: used}), events)
	return strings.FieldsFunc(commands.String(), func(r rune) bool { return r == '\n' }), markdown.String()
}

func manyFailures(count int, output string) []model.Event {
	results := make([]model.Result, count)
	for i := range results {
		results[i] = resultOf(fmt.Sprint("t:", i), model.Failed, "on purpose")
		results[i].Stdout, results[i].Stderr = outputOf(output), outputOf(output)
	}
	return eventsOf(1, results...)
}

func TestGitHub(t *testing.T) {
	annotations, summary := onGitHub(t, 0, sampleEvents())
	golden(t, "github.txt", strings.Join(annotations, "\n")+summary)

	annotations, summary = onGitHub(t, 0, passes("t:a"))
	same(t, "annotations of a green run", 0, len(annotations))
	contains(t, summary, "atfrun: PASSED", "1 case: 1 passed")
}

func TestGitHubTellsOfAnIncompleteRun(t *testing.T) {
	retried := resultOf("t:a", model.Failed, "100%, and\nmore")
	retried.Retried = true
	events := eventsOf(1, retried)
	annotations, summary := onGitHub(t, 0, events[:len(events)-1])
	same(t, "annotations", 2, len(annotations))
	same(t, "the first", "::error title=atfrun::This run is incomplete: the run was cut off before its end", annotations[0])
	contains(t, annotations[1], `::error title=t%3Aa::failed: 100%25, and\nmore%0Arerun: `)
	contains(t, summary, "atfrun: INCOMPLETE", "cut off before its end", "<code>t:a</code>")
}

func TestGitHubsLimits(t *testing.T) {
	annotations, _ := onGitHub(t, 0, manyFailures(10, ""))
	contains(t, annotations[9], "title=t%3A9::")

	events := manyFailures(70, strings.Repeat(strings.Repeat(`"`, 300)+"\n", 20))
	for _, used := range []int64{0, 900 << 10, maxSummary - 300, 2 * maxSummary} {
		annotations, summary := onGitHub(t, used, events)
		same(t, "annotations", 10, len(annotations))
		contains(t, annotations[9], "::61 more failures")
		same(t, "it fits", true, int64(len(summary)) <= max(maxSummary-used, 0))
		if used < maxSummary-1000 {
			contains(t, summary, "70 cases: 70 failed", "<code>t:0</code>", "and 20 more", "does not fit")
		}
	}
}

func TestOnGitHubTextStaysText(t *testing.T) {
	annotations, summary := onGitHub(t, 0, eventsFilledWith("\n\n::add-mask::x,file=y ##[error] %0A [a](b) @someone </pre></code>"+hostile))
	same(t, "annotations", 2, len(annotations))
	for _, line := range annotations {
		checkPrintable(t, line)
		if !regexp.MustCompile(`^::error title=[^:,]+::`).MatchString(line) || strings.Contains(line, "##[") || strings.Contains(line, " %0A [") {
			t.Errorf("the annotation is %q", line)
		}
	}
	checkPrintable(t, summary)
	contains(t, summary, "@someone", "<h4>Leaks</h4>", "<h4>Survivors</h4>")
	// Without what is in code and pre, only our own tags and words may be left.
	own := regexp.MustCompile(`<code>[^<\n]*</code>|<pre>[^<\n]*</pre>`).ReplaceAllString(summary, "")
	if !regexp.MustCompile(`^(\n|<(h3|h4|p|details)>(</?(h3|h4|p|ul|li|details|summary)>|[\w :,])+\n)*$`).MatchString(own) {
		t.Errorf("outside code and pre, the summary has %q", own)
	}
}

func TestPlaceOfFailure(t *testing.T) {
	top := t.TempDir()
	workspace := filepath.Join(top, "repo")
	for _, name := range []string{"outside.c", "repo/src/my file.cc", "repo/tests/fs/t.c", "repo/tests/pkg/a_test.go", "repo/tests/a_test.go"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(top, name), nil, 0o666))
	}
	for _, c := range []struct {
		id, reason, detail, stderr string
		want                       sourcePlace
	}{
		{id: "fs/t:a", reason: "t.c:42: x == 0 not met", want: sourcePlace{"tests/fs/t.c", 42}},
		{id: "fs/t:a", reason: "tests/fs/t.c:4:17: with a column", want: sourcePlace{"tests/fs/t.c", 4}},
		{id: "fs/t:a", reason: "1 checks failed", stderr: "x\n*** Check failed: fs/t.c:7: no\n", want: sourcePlace{"tests/fs/t.c", 7}},
		{id: "pkg:TestA", reason: "a_test.go:9: got 1", want: sourcePlace{"tests/pkg/a_test.go", 9}},
		{id: "pkg:TestA", reason: "it failed", detail: "TestA/b: a_test.go:3:", want: sourcePlace{"tests/pkg/a_test.go", 3}},
		{id: "g:A.B", reason: filepath.Join(workspace, "src", "my file.cc") + ":5: Expected", want: sourcePlace{"src/my file.cc", 5}},
		{id: "g:A.B", reason: "localhost:80: ../src/my file.cc:6: Expected", want: sourcePlace{"src/my file.cc", 6}},
		{id: "fs/t:a", reason: "outside.c:1: " + filepath.Join(top, "outside.c") + ":1: missing.c:1: t.c:0: t.c:-1: t.c"},
	} {
		r := resultOf(c.id, model.Failed, c.reason)
		r.Details, r.Stderr = []string{c.detail}, outputOf(c.stderr)
		same(t, c.reason, fmt.Sprint(c.want), fmt.Sprint(placeOfFailure(&r, filepath.Join(workspace, "tests"), workspace)))
	}
}
