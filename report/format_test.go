package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/testdata/testenv"
)

func TestGolden(t *testing.T) {
	whole := sampleEvents()
	for name, events := range map[string][]model.Event{"sample": whole, "cut": whole[:6]} {
		run := open(t, store(t, events))
		for _, format := range allFormats() {
			t.Run(name+"/"+format.String(), func(t *testing.T) {
				doc := document(t, run, format)
				read(t, format, doc)
				doc = strings.NewReplacer(pageStyle, "STYLE\n", pageControls, "CONTROLS\n", timelineScript+pageScript, "SCRIPT\n").Replace(doc)
				golden(t, name+"."+format.String(), doc)
			})
		}
	}
}

func TestRunOfNoCaseHasNotPassed(t *testing.T) {
	run := open(t, store(t, passes()))
	contains(t, document(t, run, Text), "EMPTY  0 cases")
	contains(t, document(t, run, HTML), ">EMPTY</span>")
}

func TestUnmatchedFilterIsNeverGreen(t *testing.T) {
	mistyped := func(events []model.Event) []model.Event {
		events[1].(*model.RunPlanned).Unmatched = []string{"typo", hostile, "typo"}
		return events
	}
	for name, parts := range map[string][][]model.Event{
		"alone":         {mistyped(passes())},
		"beside a pass": {mistyped(passes("p:a"))},
		"cut short":     {mistyped(passes("p:a", "p:b"))[:4]},
		"in each shard": {mistyped(shardOf(1, 2, "p:a")), mistyped(shardOf(2, 2, "p:b"))},
		"in one run":    {passes("p:a"), mistyped(passes("q:a"))},
	} {
		t.Run(name, func(t *testing.T) {
			var dirs []string
			for _, events := range parts {
				dirs = append(dirs, store(t, events))
			}
			run := open(t, dirs...)
			same(t, "filters", 2, run.Summary().UnmatchedFilters)
			check := func(format Format, doc string) {
				same(t, format.String()+" is green", false, read(t, format, doc).green)
				contains(t, doc, "typo")
			}
			for _, format := range allFormats() {
				check(format, document(t, run, format))
			}
			for format, doc := range live(t, parts[len(parts)-1]) {
				check(format, doc)
			}
		})
	}
}

// readAll checks that every format of a run gives the same count and outcome.
func readAll(t failer, run *Run, want reading) {
	t.Helper()
	for _, format := range allFormats() {
		got := read(t, format, document(t, run, format))
		if !run.Summary().Complete {
			got.results = want.results // some formats need a result of their own to say so
		}
		if got != want {
			t.Fatalf("%s reads as %+v, want %+v", format, got, want)
		}
	}
}

func TestCompleteRuns(t *testing.T) {
	second, bad := resultOf("p:a", model.Passed, ""), resultOf("p:a", model.Failed, "once")
	second.Round = 2
	for name, test := range map[string]struct {
		events []model.Event
		want   reading
	}{
		"no cases":          {passes(), reading{0, true}},
		"passes":            {passes("p:a", "q:a", "p:b"), reading{3, true}},
		"good verdicts":     {eventsOf(1, resultOf("p:a", model.Skipped, ""), resultOf("p:b", model.ExpectedFailure, "")), reading{2, true}},
		"an early round":    {eventsOf(1, bad, second), reading{2, false}},
		"a forged excuse":   {eventsOf(1, resultOf(`p:a \# TODO # SKIP`, model.Failed, "")), reading{1, false}},
		"hostile text":      {eventsFilledWith(hostile), reading{5, false}},
		"empty text":        {eventsFilledWith(""), reading{5, false}},
		"a verdict not set": {eventsOf(1, model.Result{Attempt: bad.Attempt}), reading{1, false}},
	} {
		t.Run(name, func(t *testing.T) { readAll(t, open(t, store(t, test.events)), test.want) })
	}
}

func TestAnyTextStaysText(t *testing.T) {
	testenv.Slow(t)
	piece := rapid.OneOf(rapid.SampledFrom(strings.SplitAfter(hostile, " ")), rapid.StringN(0, 4, -1),
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 4), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(rt *rapid.T) {
		events := eventsFilledWith(strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(rt, "pieces"), ""))
		readAll(rt, open(t, store(t, events)), reading{5, false})
		// A live sink sees the bytes that the journal would have replaced.
		for format, out := range live(rt, events) {
			read(rt, format, out)
		}
	})
}

// live returns what the sinks write that are also formats.
func live(t failer, events []model.Event) map[Format]string {
	var console, tps, stream bytes.Buffer
	sendAndClose(t, Tee(NewConsole(&console, ConsoleOptions{}), NewTPSStream(&tps), NewEventStream(&stream)), events)
	return map[Format]string{Text: console.String(), TPS: tps.String(), Events: stream.String()}
}

func TestLiveEqualsStored(t *testing.T) {
	// With a retry, a live tc-start has the first attempt's time.
	results := slices.DeleteFunc(sampleResults(), func(r model.Result) bool { return r.Retried || r.Flaky })
	events := eventsOf(3, results...)
	run := open(t, store(t, events))
	for format, out := range live(t, events) {
		same(t, format.String(), document(t, run, format), out)
	}
}

func TestIncompleteIsNeverGreen(t *testing.T) {
	whole := passes("p:a", "p:b", "q:a")
	last := len(whole) - 1
	runs := map[string][]model.Event{
		"a result is missing": slices.Delete(slices.Clone(whole), 3, 4),
		"no cases, aborted":   {whole[0], &model.RunPlanned{Rounds: 1}, &model.RunFinished{Time: epoch, Reason: hostile}},
	}
	for size := range whole {
		runs[fmt.Sprint("cut after event ", size)] = whole[:size]
	}
	for _, ending := range []model.Ending{model.Aborted, model.Interrupted, model.OutOfTime, model.FailedFast} {
		runs[ending.String()] = append(slices.Clone(whole[:last]), &model.RunFinished{Time: epoch, Ending: ending})
	}
	for name, events := range runs {
		t.Run(name, func(t *testing.T) {
			run := open(t, store(t, events))
			readAll(t, run, reading{green: false})
			for _, format := range []Format{Text, JUnit, TAP, HTML, TPS} {
				contains(t, document(t, run, format), "This run is incomplete")
			}
			for format, out := range live(t, events) {
				same(t, "live "+format.String()+" is green", false, read(t, format, out).green)
			}
		})
	}
}

func TestJSONContract(t *testing.T) {
	var doc struct {
		Version  *int
		Complete *bool
		Cases    []map[string]json.RawMessage
	}
	unreadable := resultOf("p:leaks", model.Passed, "")
	unreadable.Leaks.Processes = []model.Process{{PID: 9}}
	bare := model.Result{Attempt: model.Attempt{Case: caseID("p:bare"), Round: 1, Try: 1}}
	must(t, json.Unmarshal([]byte(document(t, open(t, store(t, eventsOf(1, bare, unreadable))), JSON)), &doc))
	same(t, "version", 1, *doc.Version)
	same(t, "complete", true, *doc.Complete)
	for field, want := range map[string]string{
		"id": `"p:bare"`, "verdict": `"broken"`, "reason": `""`, "strategy": `""`, "timed_out": "false", "leaks": "[]",
	} {
		same(t, field, want, string(doc.Cases[0][field]))
	}
	same(t, "leaks", `[{"pid":9,"argv":[],"exe":""}]`, string(doc.Cases[1]["leaks"]))
}

func TestAttemptCountsUntilItsRetryFinishes(t *testing.T) {
	first := resultOf("p:a", model.Failed, "the first try")
	first.Retried = true
	events := eventsOf(1, first)
	events[len(events)-1] = &model.RunFinished{Time: epoch, Ending: model.Interrupted}
	run := open(t, store(t, events))
	var tally Tally
	send(t, &tally, events)
	same(t, "stored", Summary{Failed: 1}, run.Summary())
	same(t, "live", Summary{Failed: 1}, tally.Summary())
	contains(t, live(t, events)[TPS], "a, failed, the first try\n")
	contains(t, live(t, events)[Text], "Failures:\n  p:a  failed: the first try\n")
}

func TestEnvironmentOnlyWhenRecorded(t *testing.T) {
	t.Setenv("ATFRUN_TEST_SECRET", "hunter2")
	events := passes("p:a")
	without := open(t, store(t, events))
	events[0].(*model.RunStarted).Environment = []string{"ATFRUN_TEST_SECRET=hunter2"}
	with := open(t, store(t, events))
	for _, format := range allFormats() {
		same(t, format.String()+" unasked", false, strings.Contains(document(t, without, format), "hunter2"))
		same(t, format.String()+" asked", format != Text && format != TAP, strings.Contains(document(t, with, format), "hunter2"))
	}
}

type brokenWriter struct{}

var errBroken = errors.New("broken pipe")

func (brokenWriter) Write([]byte) (int, error) { return 0, errBroken }

func TestWriteErrorsAreReturned(t *testing.T) {
	run := open(t, store(t, sampleEvents()))
	for _, format := range allFormats() {
		if err := run.Write(brokenWriter{}, format); !errors.Is(err, errBroken) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestTeeOutlivesASink(t *testing.T) {
	var tally Tally
	sink := Tee(NewConsole(brokenWriter{}, ConsoleOptions{}), &tally)
	failures := 0
	for _, event := range passes("p:a", "p:b") {
		if errors.Is(sink.Event(event), errBroken) {
			failures++
		}
	}
	must(t, sink.Close())
	same(t, "failures", 1, failures)
	same(t, "summary", Summary{Complete: true, Passed: 2}, tally.Summary())
}

func TestFormatNames(t *testing.T) {
	for _, format := range allFormats() {
		var parsed Format
		must(t, parsed.UnmarshalText([]byte(format.String())))
		same(t, "format", format, parsed)
	}
	refused(t, new(Format).UnmarshalText([]byte("xml")), `"xml"`, "junit")
}

func TestShortenKeepsBothEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stream := rapid.SliceOfN(rapid.Byte(), 0, 40).Draw(t, "stream")
		head := rapid.IntRange(0, len(stream)).Draw(t, "head")
		tail := rapid.IntRange(head, len(stream)).Draw(t, "tail")
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		kept := head + len(stream) - tail
		got := shorten(model.Output{Head: stream[:head:head], Omitted: int64(tail - head), Tail: stream[tail:]}, limit)
		same(t, "size", int64(len(stream)), got.Size())
		same(t, "kept", min(limit, kept), len(got.Head)+len(got.Tail))
		same(t, "true ends", true, bytes.HasPrefix(stream, got.Head) && bytes.HasSuffix(stream, got.Tail))
	})
}

func TestPageHoldsBoundedOutput(t *testing.T) {
	noisy := outputOf("first\n" + strings.Repeat("noise\n", 1<<17) + "last\n")
	results := []model.Result{resultOf("p:failed", model.Failed, "why"), resultOf("p:quiet", model.Passed, "")}
	results[0].Stdout, results[1].Stdout = noisy, outputOf("little to say")
	for i := range 16 {
		r := resultOf(fmt.Sprint("p:noisy", i), model.Passed, "")
		r.Stdout = noisy
		results = append(results, r)
	}
	page := document(t, open(t, store(t, eventsOf(1, results...))), HTML)
	same(t, "streams that were cut", 16, strings.Count(page, "bytes omitted]"))
	same(t, "streams with their end", 17, strings.Count(page, `last\n`))
	contains(t, page, "little to say")
	if kept := strings.Count(page, "noise") * len("noise\n"); kept > otherOutput+len(noisy.Head) {
		t.Errorf("the page holds %d bytes of output", kept)
	}
}
