package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

func TestVersion1Run(t *testing.T) {
	run := open(t, filepath.Join("testdata", "runs", "v1"))
	same(t, "summary", Summary{
		Complete: true, Passed: 3, Skipped: 1, ExpectedFailures: 1, Failed: 2, Broken: 2, Flaky: 1, TimedOut: 1, Leaked: 1,
	}, run.Summary())
	results := make(map[string]*model.Result)
	for result, err := range run.Results() {
		must(t, err)
		results[result.Case.Name] = result
	}
	same(t, "output", "nul\x00 esc\x1b[2J bad\xff ]]> <script>\n", string(results["fails"].Stdout.Head))
	same(t, "the leak", []string{"sleep", "22"}, results["leaks"].Leaks.Processes[0].Argv)
	same(t, "the hung tree", 4, results["hangs"].Hangs[0].Tree.Count())
	for _, format := range allFormats() {
		same(t, format.String()+" is green", false, read(t, format, document(t, run, format)).green)
	}
}

func TestVersion1RunWithExplainedHangs(t *testing.T) {
	run := open(t, filepath.Join("testdata", "runs", "v1-explained"))
	same(t, "summary", Summary{Complete: true, Passed: 2, Failed: 1, Broken: 4, TimedOut: 3, Leaked: 1}, run.Summary())
	text := document(t, run, Text)
	for _, want := range []string{
		"is opening FIFO replies to read, but it has no writer",
		"at wait_for_database (t_hangs:59)",
		"| cannot connect; next try in 60 s",
		"the body was found idle",
		"subtests: 1 passed, 1 broken",
		"at cache.(*store).put (cache_test.go:24)",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the report lacks %q:\n%s", want, text)
		}
	}
	page := document(t, run, HTML)
	same(t, "the attached file is shown", true, strings.Contains(page, "refused: no such user"))
	same(t, "the fixture's output is shown", true, strings.Contains(page, "listening\n"))
	for _, format := range allFormats() {
		same(t, format.String()+" is green", false, read(t, format, document(t, run, format)).green)
	}
}

// A renamed field would be passed over as unknown, and silently read as empty.
func TestNoStoredFieldIsLost(t *testing.T) {
	journals, err := filepath.Glob(filepath.Join("testdata", "runs", "*", journal.EventsFile))
	must(t, err)
	if len(journals) < 2 {
		t.Fatalf("found only %q", journals)
	}
	for _, path := range journals {
		var replayed recorder
		must(t, open(t, path).Replay(&replayed))
		now := journalValues(t, filepath.Join(store(t, replayed.events), journal.EventsFile))
		for field, value := range journalValues(t, path) {
			same(t, path+": "+field, value, now[field])
		}
	}
}

// journalValues returns each value of a journal's events by its path.
func journalValues(t *testing.T, path string) map[string]any {
	values := make(map[string]any)
	var collect func(path string, node any)
	collect = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for key, child := range node {
				collect(path+"."+key, child)
			}
		case []any:
			for i, child := range node {
				collect(fmt.Sprint(path, ".", i), child)
			}
		default:
			values[path] = node
		}
	}
	content, err := os.ReadFile(path)
	must(t, err)
	for i, line := range linesOf(string(content))[1:] {
		var event any
		must(t, json.Unmarshal([]byte(line), &event))
		collect(fmt.Sprint("line ", i+2), event)
	}
	return values
}
