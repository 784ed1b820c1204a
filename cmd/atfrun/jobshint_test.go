package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/history"
	"github.com/atfrun/atfrun/report"
)

func TestTheSummarySuggestsMoreJobsOnlyIfTheyWouldHelp(t *testing.T) {
	t.Setenv("ATFRUN_STORE", t.TempDir())
	even := []time.Duration{5 * time.Second, 5 * time.Second, 5 * time.Second}
	for name, c := range map[string]struct {
		times []time.Duration
		// unrun is how many more cases are selected, and left to other shards.
		unrun, parallelism, want  int
		settings                  driver.Settings
		locks                     []string
		exclusive, alone, stopped bool
	}{
		"a long run":          {times: even, want: 1},
		"many tiny cases":     {times: slices.Repeat([]time.Duration{2 * time.Millisecond}, 6000), want: 1},
		"a short run":         {times: []time.Duration{time.Second, time.Second}},
		"one case dominates":  {times: []time.Duration{time.Minute, time.Second, time.Second}},
		"one lock":            {times: even, locks: []string{"db"}},
		"all exclusive":       {times: even, exclusive: true},
		"one processor":       {times: even, alone: true},
		"-j 1":                {times: even, settings: driver.Settings{Jobs: new(1)}},
		"parallelism = 1":     {times: even, parallelism: 1},
		"interrupted":         {times: even, stopped: true},
		"a shard":             {times: even, settings: driver.Settings{Shard: &driver.Shard{}}, want: 1},
		"a shard of one case": {times: []time.Duration{longRun}, settings: driver.Settings{Shard: &driver.Shard{}}, unrun: 5000},
	} {
		t.Run(name, func(t *testing.T) {
			stopwatch := history.NewStopwatch(name)
			hint := newJobsHint(driver.Source{Settings: c.settings, Config: &suite.Config{Parallelism: c.parallelism}}, stopwatch)
			if hint.processors = 4; c.alone {
				hint.processors = 1
			}
			program := &model.Program{ID: "t", Sharing: model.Sharing{Locks: c.locks}}
			for i := range len(c.times) + c.unrun {
				hint.cases = append(hint.cases, model.Case{Program: program, Name: fmt.Sprint(i), Metadata: &model.Metadata{Exclusive: c.exclusive}})
			}
			plan := &model.RunPlanned{Rounds: 1}
			events := []model.Event{&model.RunStarted{Jobs: 1}, plan}
			for i, took := range c.times {
				result := model.Result{Attempt: model.Attempt{Case: hint.cases[i].ID(), Round: 1, Try: 1}, Occupied: took}
				result.Verdict = model.Passed
				plan.Cases, events = append(plan.Cases, result.Case), append(events, &model.CaseFinished{Result: result})
			}
			if !c.stopped {
				events = append(events, &model.RunFinished{Ending: model.Completed})
			}
			var shown strings.Builder
			sink := report.Tee(stopwatch, report.NewConsole(&shown, report.ConsoleOptions{Hint: hint}))
			for _, event := range events {
				if err := sink.Event(event); err != nil {
					t.Fatal(err)
				}
			}
			if err := sink.Close(); err != nil {
				t.Fatal(err)
			}
			if got := strings.Count(shown.String(), "all 4 processors, add -j auto\n"); got != c.want || strings.Count(shown.String(), "-j auto") != got {
				t.Errorf("want %d hints in:\n%s", c.want, shown.String()[max(0, shown.Len()-500):])
			}
		})
	}
}
