package probe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/atfrun/atfrun/killtree/probe"
)

// The program must have called probe.Init at the top of main.
func ExampleRun() {
	report, err := probe.Run(context.Background(), probe.Options{Names: []string{"pipe-held-open"}, Trials: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Probes {
		fmt.Println(result.Question)
		fmt.Println(result.Answer)
	}
	// Output:
	// Does a killed child's output pipe reach its end while an escaped grandchild has it?
	// no, it stays open
}
