package report

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/atfrun/atfrun/atf/model"
)

func storeFixtures(t *testing.T, events ...model.Event) *Run {
	journal, err := Create(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range append([]model.Event{&model.RunStarted{Time: time.Unix(100, 0)}, &model.RunPlanned{Rounds: 1}}, events...) {
		if err := journal.Event(event); err != nil {
			t.Fatal(err)
		}
	}
	if err := journal.Close(); err != nil {
		t.Fatal(err)
	}
	run, err := Open(journal.Dir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { run.Close() })
	return run
}

func TestEachLifeOfAFixtureIsABarInItsLane(t *testing.T) {
	at := func(name string, second int64) *model.FixtureStarted {
		return &model.FixtureStarted{Name: name, Start: time.Unix(100+second, 0)}
	}
	run := storeFixtures(t,
		at("a", 1), at("b", 2), &model.FixtureFinished{FixtureStarted: *at("a", 1), ReadyAfter: time.Second, Duration: 2 * time.Second},
		at("a", 4), &model.FixtureFinished{FixtureStarted: *at("a", 4), Failure: "it died", Duration: time.Second},
	)
	got, want := run.pageFixtures(time.Unix(100, 0)), [...]pageFixture{
		{Lane: 1, Name: "a", Outcome: "ready after 1s", Start: 1000, End: 3000},
		{Lane: 2, Name: "b", Outcome: "its end is not recorded", Start: 2000, End: 5000},
		{Lane: 1, Name: "a", Outcome: "it died", Failed: true, Start: 4000, End: 5000},
	}
	if len(got) != len(want) || [3]pageFixture(got) != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestAFixturesTextStaysText(t *testing.T) {
	const hostile = "</script><b>\x1b[2J"
	started := model.FixtureStarted{Name: hostile, Command: []string{hostile}}
	run := storeFixtures(t, &started, &model.FixtureFinished{
		FixtureStarted: started, Failure: hostile, Stdout: hostile, Warnings: []string{hostile},
		Ended: model.Census{Processes: []model.Process{{PID: 1, Argv: []string{hostile}}}},
	})
	var page, screen bytes.Buffer
	if err := run.Write(&page, HTML); err != nil {
		t.Fatal(err)
	}
	if err := run.Replay(NewConsole(&screen, ConsoleOptions{})); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(page.String(), "</script><b>") || !strings.Contains(page.String(), "Fixture &lt;/script") {
		t.Error("the page has markup from the fixture, or lacks the fixture")
	}
	if strings.Contains(screen.String(), "\x1b") || !strings.Contains(screen.String(), "ended 1 process") {
		t.Errorf("the console shows %q", &screen)
	}
}

func TestAHugeFixtureIsStoredShortened(t *testing.T) {
	processes := make([]model.Process, 1000)
	for i := range processes {
		processes[i].Argv = make([]string, 300)
	}
	run := storeFixtures(t, &model.FixtureFinished{Ended: model.Census{Processes: processes}})
	if stored := run.parts[0].fixtures; len(stored) != 1 || stored[0].Ended.Count() != len(processes) || len(stored[0].Warnings) != 1 {
		t.Errorf("got %d fixtures, or the wrong count or warnings", len(stored))
	}
}
