//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
)

// The program's main function calls [runner.Init] before any of this.
func Example() {
	r, err := runner.New(runner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()

	// With no input, a shell exits 0 at once.
	program := &model.Program{ID: "sh", Path: "/bin/sh", Interface: model.Plain}
	ctx := context.Background()
	cases, _, err := r.List(ctx, []*model.Program{program})
	if err == nil {
		_, err = r.Run(ctx, cases, func(event model.Event) error {
			if finished, ok := event.(*model.CaseFinished); ok {
				fmt.Println(finished.Case, finished.Verdict)
			}
			return nil
		})
	}
	if err != nil {
		fmt.Println(err)
	}
	// Output: sh:main passed
}
