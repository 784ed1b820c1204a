package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report/internal/journal"
)

type recorder struct{ events []model.Event }

func (r *recorder) Event(event model.Event) error {
	r.events = append(r.events, event)
	return nil
}

func (*recorder) Close() error { return nil }

func TestReplayGivesWhatWasStored(t *testing.T) {
	events := eventsOf(3, sampleResults()...)
	var got recorder
	must(t, open(t, store(t, events)).Replay(&got))
	if diff := cmp.Diff(events, got.events, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestReplayKeepsTheEndingIfItIsTheOnlyProblem(t *testing.T) {
	events := passes("p:a")
	events[len(events)-1] = &model.RunFinished{Time: epoch, Ending: model.Interrupted}
	interrupted, damaged := store(t, events), store(t, events)
	writeFile(t, damaged, journal.EventsFile, append(readFile(t, damaged, journal.EventsFile), "garbage\n"...))
	ending := func(dirs ...string) model.Ending {
		var got recorder
		must(t, open(t, dirs...).Replay(&got))
		return got.events[len(got.events)-1].(*model.RunFinished).Ending
	}
	same(t, "alone", model.Interrupted, ending(interrupted))
	same(t, "damaged too", model.Aborted, ending(damaged))
	same(t, "merged", model.Aborted, ending(interrupted, store(t, passes("q:a"))))
}

func TestQueries(t *testing.T) {
	events := sampleEvents()
	run := open(t, store(t, events[:len(events)-3]))
	same(t, "summary", Summary{
		Passed: 3, Skipped: 1, ExpectedFailures: 1, Failed: 2, Broken: 2, NotRun: 1, Flaky: 1, TimedOut: 1, Leaked: 1, WithSurvivors: 1,
	}, run.Summary())
	var tally Tally
	must(t, run.Replay(&tally))
	same(t, "the tally of a replay", run.Summary(), tally.Summary())
	same(t, "failed", []model.CaseID{
		caseID("fs/t_mkdir:nested"), caseID("lib/t_parse:deep"), caseID("lib/t_tap:main"), caseID("net/t_server:shutdown"),
	}, run.Failed())
	same(t, "not run", []model.CaseID{caseID("lib/t_missing:" + model.ListingCase)}, run.NotRun())
	same(t, "timing", 2001*time.Millisecond, run.Timings()[caseID("net/t_server:shutdown")])
	var passed []string
	for result, err := range run.Results(model.Passed) {
		must(t, err)
		passed = append(passed, result.Case.Name+" "+string(result.Stdout.Head))
	}
	same(t, "passed", []string{"simple made a directory\n", "lookup ", "start "}, passed)
}

func TestIDsKeepTheirBytes(t *testing.T) {
	failed, passed := resultOf("p\xfe:a\xff", model.Failed, ""), resultOf("p\xfe:a\xfe", model.Passed, "")
	events := eventsOf(1, failed, passed, resultOf("p:\xc0", model.Passed, ""))
	run := open(t, store(t, events[:len(events)-3]))
	same(t, "failed", []model.CaseID{failed.Case}, run.Failed())
	same(t, "not run", []model.CaseID{caseID("p:\xc0")}, run.NotRun())
	same(t, "cases with a time", 2, len(run.Timings()))
}

func readFile(t testing.TB, dir, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return content
}

func writeFile(t testing.TB, dir, name string, content []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

// edited returns a green run of two cases whose journal has been changed.
func edited(t *testing.T, edit func(string) string) string {
	t.Helper()
	a, b := resultOf("p:a", model.Passed, ""), resultOf("p:b", model.Passed, "")
	a.Stdout, b.Stdout = outputOf("aaaa"), outputOf("bbbb")
	dir := store(t, eventsOf(1, a, b))
	before := string(readFile(t, dir, journal.EventsFile))
	after := edit(before)
	if after == before {
		t.Fatal("the edit changed nothing")
	}
	writeFile(t, dir, journal.EventsFile, []byte(after))
	return dir
}

func replacing(old, with string) func(string) string {
	return func(s string) string { return strings.ReplaceAll(s, old, with) }
}

func TestJournalCutAtAnyByte(t *testing.T) {
	dir := store(t, passes("p:a", "p:b"))
	whole := readFile(t, dir, journal.EventsFile)
	for size := len(whole) - 1; size >= 0; size-- {
		must(t, os.Truncate(filepath.Join(dir, journal.EventsFile), int64(size)))
		run, err := Open(dir)
		must(t, err)
		lines := whole[:bytes.LastIndexByte(whole[:size], '\n')+1]
		same(t, "results", bytes.Count(lines, []byte("case_finished")), run.Summary().Total())
		same(t, "problems", []string{"the run was cut off before its end"}, run.Problems())
		must(t, run.Close())
	}
}

func TestJournalsThatStillRead(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"unknown events":   replacing("\n", "\n"+`{"event":"case_paused","case":17}`+"\n"),
		"unknown fields":   replacing("}\n", `,"later":{"a":[1]}}`+"\n"),
		"spaced out":       replacing(`{"event":`, `{ "event": `),
		"CRLF":             replacing("\n", "\r\n"),
		"empty lines":      replacing("\n", "\n\n"),
		"a BOM":            func(s string) string { return "\ufeff" + s },
		"a very long line": replacing(`"verdict"`, `"padding":"`+strings.Repeat("x", 200<<10)+`","verdict"`),
	} {
		t.Run(name, func(t *testing.T) { readAll(t, open(t, edited(t, edit)), reading{2, true}) })
	}
}

func TestDamagedJournals(t *testing.T) {
	for name, test := range map[string]struct {
		edit    func(string) string
		problem string
	}{
		"garbage":         {replacing(`{"event":"case_started"`, "\x00\x00"), "line 4 of journal.jsonl is damaged"},
		"unknown verdict": {replacing(`"passed"`, `"splendid"`), "splendid"},
		"shared output":   {replacing(`"offset":4`, `"offset":0`), "line 7 of journal.jsonl is damaged: its output"},
		"negative size":   {replacing(`"head":4`, `"head":-4`), "its output"},
		"huge size":       {replacing(`"head":4`, `"head":9223372036854775807`), "its output"},
		"no such zone":    {replacing(`53Z"`, `53+24:00"`), "no time zone"},
		"no plan":         {replacing("run_planned", "run_forgotten"), "does not say what was to run"},
		"endless rounds":  {replacing(`"rounds":1`, `"rounds":2147483647`), "no result for"},
		"after the end":   {func(s string) string { return s + `{"eve` }, "line 9"},
		"two runs joined": {func(s string) string { return s + strings.TrimPrefix(s, journal.Header) }, "a second run"},
	} {
		t.Run(name, func(t *testing.T) {
			run := open(t, edited(t, test.edit))
			contains(t, strings.Join(run.Problems(), "\n"), test.problem)
			readAll(t, run, reading{green: false})
		})
	}
}

func TestRefusals(t *testing.T) {
	_, err := Open(edited(t, replacing(`"version":1}`, `"version":2,"new":true}`)))
	refused(t, err, journal.EventsFile, "format version 2", "newer atfrun")
	_, err = Open(edited(t, func(string) string { return "SQLite format 3\x00" }))
	refused(t, err, "not an atfrun journal")
	_, err = Open(edited(t, func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" })) // UTF-16
	refused(t, err, "not an atfrun journal")
	_, err = Open(t.TempDir())
	refused(t, err, "holds no journal.jsonl")
	_, err = Open(filepath.Join(t.TempDir(), "absent"))
	refused(t, err, "no stored run at", "absent")
}

func TestLinksAreNotFollowed(t *testing.T) {
	dir, elsewhere := store(t, sampleEvents()), t.TempDir()
	writeFile(t, elsewhere, "private", bytes.Repeat([]byte("private"), 100))
	must(t, os.Remove(filepath.Join(dir, journal.OutputFile)))
	link := filepath.Join(dir, journal.OutputFile)
	err := os.Symlink(filepath.Join(elsewhere, "private"), link)
	if _, made := os.Lstat(link); err != nil || made != nil {
		t.Skip("cannot make a link: ", err)
	}
	_, err = Open(dir)
	refused(t, err, journal.OutputFile, "not a regular file")
}

func TestLostOutputKeepsTheVerdicts(t *testing.T) {
	dir := store(t, sampleEvents())
	want := open(t, store(t, sampleEvents())).Summary()
	must(t, os.Remove(filepath.Join(dir, journal.OutputFile)))
	run := open(t, dir)
	same(t, "summary", want, run.Summary())
	contains(t, document(t, run, Text), "the output of 3 attempts is lost", "[atfrun: 19 bytes omitted]")
}

// checkUntrusted holds whatever is in dir to the promises that any run gets.
func checkUntrusted(t failer, dir string) {
	run, err := Open(dir)
	if err != nil {
		return
	}
	defer run.Close()
	for _, format := range allFormats() {
		if read(t, format, document(t, run, format)).green && !run.Summary().Green() {
			t.Fatalf("%s reads as green", format)
		}
	}
}

func TestScrambledJournals(t *testing.T) {
	retried, flaky := resultOf("p:a", model.Failed, "why"), resultOf("p:a", model.Passed, "")
	retried.Retried, flaky.Try, flaky.Flaky = true, 2, true
	dir := store(t, eventsOf(2, retried, flaky, resultOf("p:"+model.ListingCase, model.Broken, "why"), resultOf("q:b", model.Passed, "")))
	lines := strings.SplitAfter(string(readFile(t, dir, journal.EventsFile)), "\n")[1:]
	number := regexp.MustCompile(`:\d+[,}]`)
	moment := regexp.MustCompile(`"2026-[^"]*"`)
	rapid.Check(t, func(rt *rapid.T) {
		scrambled := journal.Header
		for _, line := range lines {
			switch rapid.IntRange(0, 9).Draw(rt, "change") {
			case 5:
				line = ""
			case 6:
				line += rapid.SampledFrom(lines).Draw(rt, "extra")
			case 7:
				line = number.ReplaceAllStringFunc(line, func(old string) string {
					return fmt.Sprint(":", rapid.Int64().Draw(rt, "number"), old[len(old)-1:])
				})
			case 8:
				line = moment.ReplaceAllString(line, rapid.SampledFrom([]string{
					`"0000-01-01T00:00:00Z"`, `"9999-12-31T23:59:59.9999-23:00"`, `"2026-01-01T00:00:00+24:00"`, "null",
				}).Draw(rt, "time"))
			}
			scrambled += line
		}
		writeFile(t, dir, journal.EventsFile, []byte(scrambled))
		checkUntrusted(rt, dir)
	})
}

func FuzzOpen(f *testing.F) {
	for _, events := range [][]model.Event{sampleEvents(), passes("p:a"), shardOf(1, 2, "p:a"), eventsFilledWith("<\x1b")} {
		dir := store(f, events)
		f.Add(readFile(f, dir, journal.EventsFile), readFile(f, dir, journal.OutputFile))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, events, output []byte) {
		writeFile(t, dir, journal.EventsFile, events)
		writeFile(t, dir, journal.OutputFile, output)
		checkUntrusted(t, dir)
	})
}
