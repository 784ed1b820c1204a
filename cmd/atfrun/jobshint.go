package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/internal/caseorder"
)

// longRun is how long the cases must take together for more jobs to be worth a hint.
const longRun = 10 * time.Second

// A jobsHint suggests -j auto to a user who has left the number of jobs at its default of one.
type jobsHint struct {
	stopwatch *history.Stopwatch
	// processors is the number of jobs that -j auto would give.
	processors        int
	isChosen, isShard bool
	// cases are the selection, before it is divided into shards.
	cases []model.Case
}

func newJobsHint(source driver.Source, stopwatch *history.Stopwatch) *jobsHint {
	return &jobsHint{stopwatch: stopwatch, processors: runtime.GOMAXPROCS(0), isChosen: hasChosenJobs(source), isShard: source.Settings.Shard != nil}
}

// hasChosenJobs reports whether a flag, atfrun.toml or kyua.conf gives the number of jobs.
func hasChosenJobs(source driver.Source) bool {
	return source.Settings.Jobs != nil || source.Config.Parallelism != 0
}

// String returns the hint, or "" unless the run was long and more jobs could save a quarter of it.
func (h *jobsHint) String() string {
	times, total := h.stopwatch.Measured()
	if h.isChosen || total < longRun {
		return ""
	}
	cases := h.cases
	if h.isShard {
		cases = slices.DeleteFunc(slices.Clone(cases), func(c model.Case) bool { return times[c.ID()] == 0 })
	}
	if caseorder.ShortestRun(cases, times, h.processors) >= caseorder.ShortestRun(cases, times, 1)/4*3 {
		return ""
	}
	return fmt.Sprintf("The cases ran one at a time. To use all %d processors, add -j auto", h.processors)
}
