package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func TestTPSFromAnyInterleaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var results []model.Result
		for i, program := range rapid.SliceOfN(rapid.SampledFrom([]string{"p", "q", "r"}), 0, 8).Draw(t, "programs") {
			r := resultOf(fmt.Sprint(program, ":case", i), model.Passed, "")
			r.Stdout = outputOf(fmt.Sprint("output ", i))
			results = append(results, r)
		}
		serial := eventsOf(3, results...)
		var pairs [][]model.Event
		for pair := range slices.Chunk(serial[2:len(serial)-1], 2) {
			pairs = append(pairs, pair)
		}
		shuffled := slices.Clone(serial[:2])
		for len(pairs) > 0 {
			i := rapid.IntRange(0, len(pairs)-1).Draw(t, "next")
			shuffled, pairs[i] = append(shuffled, pairs[i][0]), pairs[i][1:]
			pairs = slices.DeleteFunc(pairs, func(records []model.Event) bool { return len(records) == 0 })
		}
		shuffled = append(shuffled, serial[len(serial)-1])
		same(t, "the stream", live(t, serial)[TPS], live(t, shuffled)[TPS])
		same(t, "its reading", reading{len(results), true}, readTPS(t, live(t, shuffled)[TPS]))
		cut := rapid.IntRange(0, len(shuffled)-1).Draw(t, "cut")
		same(t, "green when cut", false, readTPS(t, live(t, shuffled[:cut])[TPS]).green)
	})
}

func TestTPSNamesTheRunningCase(t *testing.T) {
	var out bytes.Buffer
	send(t, NewTPSStream(&out), passes("p:done", "p:hangs")[:5])
	if !strings.HasSuffix(out.String(), ", done, passed\ntc-start: 1773480413.013000, hangs\n") {
		t.Errorf("so far:\n%s", &out)
	}
}

func TestTPSOfRepeatedRuns(t *testing.T) {
	again := resultOf("p:a", model.Passed, "")
	again.Round = 2
	events := eventsOf(1, resultOf("p:a", model.Passed, ""), resultOf("q:a", model.Passed, ""), again)
	events[1].(*model.RunPlanned).Rounds = 0
	same(t, "reading", reading{3, true}, readTPS(t, live(t, events)[TPS]))
}

func TestTPSSpoolsWhatComesEarly(t *testing.T) {
	results := []model.Result{resultOf("p:slow", model.Passed, "")}
	for i := range 6 {
		r := resultOf(fmt.Sprint("p:early", i), model.Passed, "")
		r.Stdout = outputOf(strings.Repeat(fmt.Sprint(i), 1<<20))
		results = append(results, r)
	}
	serial := eventsOf(2, results...)
	last := len(serial) - 1
	var out bytes.Buffer
	sink := NewTPSStream(&out)
	send(t, sink, slices.Concat(serial[:3], serial[4:last]))
	if spool := sink.(*tpsStream).spool; spool.inMemory > spoolMemory || spool.size == 0 {
		t.Fatalf("%d bytes in memory and %d on disk", spool.inMemory, spool.size)
	}
	sendAndClose(t, sink, []model.Event{serial[3], serial[last]})
	if out.String() != live(t, serial)[TPS] {
		t.Error("the stream differs from a serial run's")
	}
}
