package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/runner"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/report"
)

// A variable's value may be a secret. The user's own console shows it, but a
// stored run, and so every report, has only its name.
type secrecy bool

const (
	showValues secrecy = false
	hideValues secrecy = true
)

// rerunCommand returns the command that runs one case again once its ID is
// appended: this one's flags, as far as they bear on a verdict.
func (c *testCmd) rerunCommand(values secrecy) []string {
	argv := []string{os.Args[0], "test"}
	add := func(given bool, flag string, value any) {
		if given {
			argv = append(argv, flag, fmt.Sprint(value))
		}
	}
	add(c.Kyuafile != "", "-k", c.Kyuafile)
	add(c.BuildRoot != "", "--build-root", c.BuildRoot)
	add(c.Interface != nil, "--interface", c.Interface)
	add(c.Config != "", "-c", c.Config)
	add(c.AtfSh != shell.Auto, "--atf-sh", c.AtfSh)
	for _, variable := range c.Variable {
		if name, _, _ := strings.Cut(variable, "="); values == hideValues {
			variable = name + "=..."
		}
		add(true, "-v", variable)
	}
	add(c.Timeout != nil, "--timeout", c.Timeout)
	add(c.TimeoutScale != 1, "--timeout-scale", c.TimeoutScale)
	add(c.CleanupTimeout != nil, "--cleanup-timeout", c.CleanupTimeout)
	add(c.OutputLimit != 0, "--output-limit", c.OutputLimit)
	add(c.Strategy != nil, "--strategy", c.Strategy)
	add(c.Grace != 0, "--grace", c.Grace)
	add(c.Leaks == runner.LeaksFail, "--leaks", "fail")
	for _, command := range c.ExpectProcess {
		add(true, "--expect-process", command)
	}
	return argv
}

// withRerun is a sink that is told another rerun command than the rest.
type withRerun struct {
	report.Sink
	rerun []string
}

func (s withRerun) Event(event model.Event) error {
	if started, ok := event.(*model.RunStarted); ok {
		own := *started
		own.Rerun = s.rerun
		event = &own
	}
	return s.Sink.Event(event)
}
