package report

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestCraftedLinesTakeLittleMemory(t *testing.T) {
	testenv.Slow(t)
	const result = `{"event":"case_finished",`
	for name, test := range map[string]struct{ head, unit, tail, problem string }{
		"empty processes":     {result + `"leaks":{"processes":[`, "{},", "{}]}}", "values"},
		"numbers for cases":   {`{"event":"run_planned","cases":[`, "0,", "0]}", "values"},
		"no kind at the head": {`{"details":["\\",`, `"",`, `""],"event":"case_finished"}`, "values"},
		"bad bytes":           {result + `"reason":"`, "\xff", `"}`, "not UTF-8"},
		"a long verdict":      {result + `"verdict":"`, "\u0080", `"}`, "unknown verdict"},
		"a long time":         {result + `"start":"`, "\u0080", `"}`, "parsing time"},
	} {
		t.Run(name, func(t *testing.T) {
			line := test.head + strings.Repeat(test.unit, 8<<20/len(test.unit)) + test.tail + "\n"
			dir := edited(t, func(s string) string { return s + line })
			var run *Run
			allocated := allocatedBy(func() { run = open(t, dir) })
			if allocated > 6*uint64(len(line)) {
				t.Fatalf("a line of %d MiB took %d MiB", len(line)>>20, allocated>>20)
			}
			problems := strings.Join(run.Problems(), "\n")
			same(t, "the problem is short", true, len(problems) < 500)
			contains(t, problems, "line 9", test.problem)
			same(t, "passed", 2, run.Summary().Passed)
		})
	}
}

func TestOversizedResultIsAbridged(t *testing.T) {
	testenv.Slow(t)
	crowd := func(argv ...string) model.Census {
		return model.Census{Processes: slices.Repeat([]model.Process{{PID: 2, Name: "sh", Argv: argv}}, 1000), More: map[string]int{"sh": 5}}
	}
	manyWords, longWords := resultOf("p:a", model.Failed, "why"), resultOf("p:a", model.Failed, "why")
	manyWords.Leaks, longWords.Leaks = crowd(make([]string, 300)...), crowd(strings.Repeat("\x01", 3<<10))
	everything := resultFilledWith(strings.Repeat("\x01", 96<<10), model.Failed)
	everything.Case = caseID("p:a")
	wait := model.Wait{Files: slices.Repeat([]model.WaitedFile{{Path: strings.Repeat("\x01", 4<<10)}}, 8)}
	waiting := resultOf("p:a", model.Failed, "why")
	waiting.Leaks, waiting.Hangs = crowd(), []model.Hang{{
		Tree:      model.Census{Processes: slices.Repeat([]model.Process{{Waits: slices.Repeat([]model.Wait{wait}, 8)}}, 20)},
		Deadlocks: []model.Deadlock{{Steps: slices.Repeat([]model.DeadlockStep{{Wait: wait}}, 100)}},
	}}
	for name, r := range map[string]model.Result{"many words": manyWords, "long words": longWords, "everything": everything, "waits": waiting} {
		t.Run(name, func(t *testing.T) {
			r.Stdout = outputOf("kept")
			events := eventsOf(1, r)
			sent := fmt.Sprint(events[3].(*model.CaseFinished).Leaks.Processes[0])
			run := open(t, store(t, events))
			same(t, "summary", Summary{Complete: true, Failed: 1, Leaked: 1, WithSurvivors: min(r.Survivors.Count(), 1)}, run.Summary())
			for stored, err := range run.Results() {
				must(t, err)
				same(t, "leaks", r.Leaks.Count(), stored.Leaks.Count())
				same(t, "output", "kept", string(stored.Stdout.Head))
				contains(t, strings.Join(stored.Warnings, "\n"), "too large")
			}
			same(t, "what the other sinks see", sent, fmt.Sprint(events[3].(*model.CaseFinished).Leaks.Processes[0]))
		})
	}
}

func TestCommasInTextAreNoValues(t *testing.T) {
	reason := strings.Repeat(`\",[{`, 300_000)
	for stored, err := range open(t, store(t, eventsOf(1, resultOf("p:a", model.Failed, reason)))).Results() {
		must(t, err)
		same(t, "the reason is whole", true, stored.Reason == reason)
	}
}

func TestUnreadableEventsAreNotWritten(t *testing.T) {
	testenv.Slow(t)
	for problem, event := range map[string]model.Event{
		"Verdict(9)": &model.CaseFinished{Result: resultOf("p:a", 9, "")},
		"Ending(9)":  &model.RunFinished{Ending: 9},
		"its output": &model.CaseFinished{Result: model.Result{Stdout: model.Output{Omitted: -1}}},
		"values":     &model.RunStarted{Environment: make([]string, 300_000)},
		"16 MiB":     &model.Warning{Text: strings.Repeat("x", 16<<20)},
		"--shard":    &model.RunPlanned{Cases: make([]model.CaseID, 1_100_000)},
	} {
		t.Run(problem, func(t *testing.T) {
			writer, err := Create(t.TempDir())
			must(t, err)
			err = writer.Event(event)
			must(t, writer.Close())
			refused(t, err, problem)
			same(t, "problems", []string{"the run was cut off before its end"}, open(t, writer.Dir()).Problems())
		})
	}
}
