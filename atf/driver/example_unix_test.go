//go:build unix

package driver_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
)

// The program's main function calls [driver.Init] before any of this.
func ExampleRun() {
	settings := driver.Settings{Kyuafile: "testdata", Config: "none", Timeout: new(time.Minute)}
	err := driver.Run(context.Background(), settings, driver.Options{}, func(event model.Event) error {
		if finished, ok := event.(*model.CaseFinished); ok {
			fmt.Println(finished.Case, finished.Verdict)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// t_checks:fails failed
	// t_checks:passes passed
}
