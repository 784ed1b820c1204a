// Command atfrun runs test programs in the ATF style. When a case is over,
// everything it started is gone, and atfrun says what that was.
//
// Run "atfrun help" for its commands.
package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/atfrun/atfrun/atf/check"
	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/atfreport"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/atfrun"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/kyua"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/signals"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/timeout"
	"github.com/atfrun/atfrun/internal/sigaction"
	"github.com/atfrun/atfrun/killtree/bench"
	"github.com/atfrun/atfrun/killtree/probe"
)

func main() {
	// This binary is also its own helpers. In one of those, Init does not return.
	driver.Init()
	bench.Init()
	probe.Init()

	name, args := calledAs(os.Args)
	var frontEnd func(args []string, version string) error
	switch name {
	case "kyua":
		frontEnd = kyua.Main
	case "atf-run":
		frontEnd = atfrun.Main
	case "atf-report":
		frontEnd = atfreport.Main
	case "timeout":
		frontEnd = timeout.Main
	}
	if frontEnd != nil {
		signals.Init()
		exit.Now(frontEnd(args, buildVersion()))
	}

	// Scripts call these often, so they do not wait for the parser to be built.
	if len(args) > 0 {
		switch strings.TrimRight(args[0], " \t") { // NetBSD keeps the blank that ends a #! line
		case "check":
			sigaction.RestoreAll()
			os.Exit(check.Main(args[1:]))
		case "sh":
			sigaction.Restore()
			os.Exit(shell.Main(args[1:]))
		}
	}

	signals.Init()
	err := execute(args)
	if _, message := exit.Classify(err); message != "" {
		printError(message)
	}
	exit.Now(err)
}

// calledAs returns the name that the program was started by, and its arguments.
func calledAs(argv []string) (name string, args []string) {
	if len(argv) == 0 {
		return "", nil
	}
	return strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe"), argv[1:]
}
