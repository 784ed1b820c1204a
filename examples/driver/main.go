// This program uses package driver to run the suite in its first argument, and
// stores the run in its second. From the top of the repository:
//
//	go run ./examples/driver examples/shell results && atfrun report results
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/report"
)

func main() {
	driver.Init() // first in main: this program is also atf-check, atf-sh and the supervisors
	if len(os.Args) != 3 {
		log.Fatal("usage: driver SUITE RESULTS")
	}
	journal, err := report.Create(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	var tally report.Tally
	sink := report.Tee(journal, &tally, report.NewConsole(os.Stdout, report.ConsoleOptions{}))
	settings := driver.Settings{Kyuafile: os.Args[1], Jobs: new(4)}
	err = driver.Run(context.Background(), settings, driver.Options{AdoptOrphans: true}, sink.Event)
	if err = errors.Join(err, sink.Close()); err != nil {
		log.Fatal(err)
	}
	if !tally.Summary().Green() {
		os.Exit(1)
	}
}
