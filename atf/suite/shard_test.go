package suite

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func TestShardsCoverEachCaseOnceAndBalance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, cases := sample("", strings.Join(rapid.SliceOf(rapid.StringMatching(`[a-c]:[a-z]`)).Draw(t, "cases"), " "))
		count, timed := rapid.IntRange(1, 9).Draw(t, "count"), rapid.Bool().Draw(t, "timed")
		timings, longest := map[model.CaseID]time.Duration{}, time.Duration(0)
		for _, c := range cases {
			timings[c.ID()] = time.Second
			if timed {
				timings[c.ID()] *= time.Duration(rapid.IntRange(1, 100).Draw(t, "seconds"))
			}
			longest = max(longest, timings[c.ID()])
		}
		given := timings
		if !timed {
			given = nil
		}

		var covered []model.Case
		loads := make([]time.Duration, count)
		_, first := Shard(cases, 1, count, given)
		for i := range count {
			Shuffle(cases, uint64(i)) // Machines need not agree on the order.
			part, shard := Shard(cases, i+1, count, given)
			if shard != (model.Shard{Index: i + 1, Count: count, Division: first.Division}) {
				t.Fatalf("shard %+v does not belong with %+v", shard, first)
			}
			covered = append(covered, part...)
			for _, c := range part {
				loads[i] += timings[c.ID()]
			}
		}
		for _, list := range [][]model.Case{cases, covered} {
			slices.SortFunc(list, func(a, b model.Case) int { return a.ID().Compare(b.ID()) })
		}
		if caseIDs(covered) != caseIDs(cases) {
			t.Fatalf("the shards hold %s", caseIDs(covered))
		}
		if slices.Max(loads)-slices.Min(loads) > longest {
			t.Fatalf("loads %v differ by more than the longest case, %v", loads, longest)
		}
	})
}

func TestShardByTimings(t *testing.T) {
	_, cases := sample("", "p:d p:c p:b p:a")
	timings := map[model.CaseID]time.Duration{cases[0].ID(): time.Minute, cases[1].ID(): time.Second, cases[2].ID(): time.Second}
	part, timed := Shard(cases, 2, 2, timings)
	wantEqual(t, "beside the slow case", caseIDs(part), "p:c p:b p:a")
	part, even := Shard(cases, 2, 2, nil)
	wantEqual(t, "without timings", caseIDs(part), "p:d p:b")
	if timed.Division == even.Division {
		t.Error("two divisions have one digest")
	}
}

// The order was worked out separately from SplitMix64's definition. It must never change.
func TestShuffleIsStable(t *testing.T) {
	_, cases := sample("", "p:0 p:1 p:2 p:3 p:4 p:5 p:6 p:7 p:8 p:9")
	Shuffle(cases, 42)
	wantEqual(t, "order", caseIDs(cases), "p:8 p:3 p:6 p:5 p:4 p:0 p:9 p:2 p:1 p:7")
}
