package report

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/atfrun/atfrun/atf/model"
)

func process(pid, parent int, argv ...string) model.Process {
	return model.Process{PID: pid, Parent: parent, Name: argv[0], Argv: argv}
}

func TestWideTreeKeepsTheOddOneOut(t *testing.T) {
	census := model.Census{Processes: []model.Process{process(1, 0, "make")}, More: map[string]int{"sleep": 4000}}
	for pid := 2; pid < 1000; pid++ {
		census.Processes = append(census.Processes, process(pid, 1, "sleep", fmt.Sprint(pid)))
	}
	census.Processes = append(census.Processes, process(1000, 1, "flock", "db"))
	same(t, "the drawing", []string{
		"1 make", "├─ 2 sleep 2", "├─ 3 sleep 3", "├─ 4 sleep 4", "└─ 1000 flock db", "and 4995 more: 4995 × sleep",
	}, DrawTree(census, TreeOptions{Limit: 40}))
}

func TestDeepTree(t *testing.T) {
	var census model.Census
	for pid := 1; pid <= 5000; pid++ {
		census.Processes = append(census.Processes, process(pid, pid-1, "sh"))
	}
	thinned := DrawTree(census, TreeOptions{Limit: 40})
	same(t, "the last line", "and 4988 more: 4988 × sh", thinned[len(thinned)-1])
	whole := DrawTree(census, TreeOptions{})
	same(t, "lines", 5000, len(whole))
	same(t, "the deepest", strings.Repeat("   ", maxIndent)+"(child of 4999) 5000 sh", whole[4999])
}

func TestEveryProcessIsDrawnOrCounted(t *testing.T) {
	// Few pids, so that they repeat and would make cycles.
	pid := rapid.IntRange(0, 12)
	member := rapid.Custom(func(t *rapid.T) model.Process {
		return process(pid.Draw(t, "pid"), pid.Draw(t, "parent"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"))
	})
	rapid.Check(t, func(t *rapid.T) {
		census := model.Census{Processes: rapid.SliceOf(member).Draw(t, "processes")}
		limit := rapid.IntRange(1, 20).Draw(t, "limit")
		branches, rest := layOut(census, limit)
		same(t, "processes", census.Count(), len(branches)+model.Census{More: rest}.Count())
		same(t, "within the limit", true, len(branches) <= limit)
		same(t, "all are drawn", census.Count() <= limit, len(rest) == 0)
	})
}
