package report_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/report"
)

// A run is stored as it goes, and any document can be made of it afterwards.
func Example() {
	dir, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := storeAndReport(dir); err != nil {
		fmt.Println(err)
	}
	// Output:
	// TAP version 13
	// 1..1
	// ok 1 - t_math:add
}

func storeAndReport(dir string) error {
	journal, err := report.Create(dir)
	if err != nil {
		return err
	}
	defer journal.Close()
	id := model.CaseID{Program: "t_math", Name: "add"}
	for _, event := range []model.Event{
		&model.RunStarted{Time: time.Now()},
		&model.RunPlanned{Cases: []model.CaseID{id}, Rounds: 1},
		&model.CaseFinished{Result: model.Result{
			Attempt: model.Attempt{Case: id, Round: 1, Try: 1},
			Outcome: model.Outcome{Verdict: model.Passed},
		}},
		&model.RunFinished{Time: time.Now(), Ending: model.Completed},
	} {
		if err := journal.Event(event); err != nil {
			return err
		}
	}

	run, err := report.Open(dir)
	if err != nil {
		return err
	}
	defer run.Close()
	return run.Write(os.Stdout, report.TAP)
}

func ExampleDrawTree() {
	census := model.Census{Processes: []model.Process{
		{PID: 100, Argv: []string{"make", "check"}},
		{PID: 101, Parent: 100, Argv: []string{"sh", "-c", "sleep 60"}},
		{PID: 102, Parent: 101, Argv: []string{"sleep", "60"}, State: "sleeping"},
	}}
	for _, line := range report.DrawTree(census, report.TreeOptions{}) {
		fmt.Println(line)
	}
	// Output:
	// 100 make check
	// └─ 101 sh -c 'sleep 60'
	//    └─ 102 sleep 60  (sleeping)
}
