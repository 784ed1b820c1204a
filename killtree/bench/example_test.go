package bench_test

import (
	"context"
	"fmt"
	"log"

	"github.com/atfrun/atfrun/killtree/bench"
)

func ExampleRun() {
	// main has called bench.Init.
	report, err := bench.Run(context.Background(), bench.Options{
		Strategies:  []string{"root", "auto"},
		Shapes:      []string{"daemon"},
		Sizes:       []int{3},
		Repetitions: 1,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range report.Results {
		fmt.Printf("%s leaves %d of %d\n", r.Strategy, r.Survivors, r.Size)
	}
	// Output:
	// root leaves 2 of 3
	// auto leaves 0 of 3
}
