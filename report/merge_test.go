package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

func shardOf(index, count int, ids ...string) []model.Event {
	events := passes(ids...)
	events[1].(*model.RunPlanned).Shard = model.Shard{Index: index, Count: count, Division: "d1"}
	return events
}

func TestMerge(t *testing.T) {
	one, two, three := store(t, shardOf(1, 3, "p:a", "q:a")), store(t, shardOf(2, 3, "p:b")), store(t, shardOf(3, 3))
	later, otherwise := shardOf(2, 3, "p:b"), shardOf(2, 3, "p:b")
	later[0].(*model.RunStarted).Time = epoch.Add(time.Hour)
	otherwise[1].(*model.RunPlanned).Shard.Division = "d2"
	twoAgain, twoOtherwise, twoCut := store(t, later), store(t, otherwise), store(t, shardOf(2, 3, "p:b")[:3])
	plain := store(t, passes("p:a"))
	for name, test := range map[string]struct {
		dirs    []string
		results int
		problem string
		warning string
	}{
		"all":             {dirs: []string{three, one, two}, results: 3},
		"one alone":       {dirs: []string{one}, results: 2, warning: "shard 1/3 alone: shards 2/3, 3/3 are missing"},
		"one missing":     {dirs: []string{one, three}, results: 2, problem: "shard 2/3 is missing"},
		"one doubled":     {dirs: []string{one, twoAgain, two, three}, results: 3, problem: "only the later run, " + twoAgain},
		"named twice":     {dirs: []string{one, one, two, three}, results: 3, problem: "shard 1/3 is doubled"},
		"one cut off":     {dirs: []string{one, twoCut, three}, results: 2, problem: twoCut + ": the run was cut off"},
		"divided unalike": {dirs: []string{one, twoOtherwise, three}, results: 3, problem: "not divided alike"},
		"a run twice":     {dirs: []string{plain, plain}, results: 1, problem: "one run is doubled"},
		"other cases":     {dirs: []string{plain, store(t, passes("r:a"))}, results: 2},
		"the same case":   {dirs: []string{plain, store(t, passes("p:a", "p:z"))}, results: 3, warning: "1 case doubled"},
		"a huge count": {
			dirs:    []string{store(t, shardOf(1, 1<<31-1)), store(t, shardOf(2, 1<<31-1))},
			problem: "and 2147483635 more are missing",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := open(t, test.dirs...)
			same(t, "results", test.results, run.Summary().Total())
			contains(t, strings.Join(run.Problems(), "\n"), test.problem)
			contains(t, document(t, run, Text), test.problem, test.warning)
			same(t, "has a warning", test.warning != "", len(run.warnings) > 0)
			readAll(t, run, reading{test.results, test.problem == ""})
		})
	}
}

func TestMergeIgnoresTheOrderOfNames(t *testing.T) {
	dirs := []string{store(t, shardOf(1, 2, "p:b")), store(t, shardOf(2, 2, "p:a"))}
	forwards := open(t, dirs...)
	slices.Reverse(dirs)
	for _, format := range allFormats() {
		same(t, format.String(), document(t, forwards, format), document(t, open(t, dirs...), format))
	}
	var slots []int
	for result, err := range forwards.Results() {
		must(t, err)
		slots = append(slots, result.Slot)
	}
	same(t, "each shard has slots of its own", []int{1, 0}, slots)
}
