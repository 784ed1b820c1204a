// Command atfrun runs test programs in the ATF style. When a case is over,
// everything it started is gone, and atfrun says what that was.
//
// Run "atfrun help" for its commands.
package main

import (
	"fmt"
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/killtree/probe"
)

func main() {
	probe.Init()
	err := execute(os.Args[1:])
	if _, message := exit.Classify(err); message != "" {
		fmt.Fprintln(os.Stderr, "atfrun:", message)
	}
	exit.Now(err)
}
