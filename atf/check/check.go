// Package check is atf-check: it runs a command, then checks how it ended and
// what it printed.
//
//	atf-check [-s STATUS] [-o CHECK]... [-e CHECK]... [-r SECONDS[:MS]] [-x] COMMAND [ARGUMENT...]
//
// Options, messages and exit codes are those of ATF's tool of that name.
// docs/shell-tests.md lists them, with the limits and the differences.
package check

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/internal/hostshell"
	"github.com/atfrun/atfrun/internal/sigaction"
)

// Main runs atf-check with the given arguments, which leave out the program's
// name, on this process's standard streams. It returns 0 if every check held
// and 1 otherwise.
func Main(args []string) int {
	hostshell.RestoreEnvironment()
	if caller := os.Getenv(hostshell.CallerVariable); caller != "" {
		os.Unsetenv(hostshell.CallerVariable)
		if caller == hostshell.Lean {
			os.Unsetenv("GOMAXPROCS")
		}
		sigaction.IgnoreAsParentDoes() // so that a test's `trap "" PIPE` reaches the command
	}
	return run(args, os.Stdout, os.Stderr)
}

func run(args []string, stdout, stderr io.Writer) int {
	opts, err := parseOptions(args)
	if errors.Is(err, errHelp) {
		fmt.Fprint(stdout, help)
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "atf-check: ERROR: %v\natf-check: See atf-check --help for usage details.\n", err)
		return 1
	}
	fmt.Fprint(stdout, "Executing command [ "+strings.Join(opts.command, " ")+" ]\n")
	passed, err := opts.runUntilPassed(stderr)
	if err != nil {
		fmt.Fprintf(stderr, "atf-check: ERROR: %v\n", err)
	}
	if err != nil || !passed {
		return 1
	}
	return 0
}

// runUntilPassed makes one attempt, or with -r as many as there is time for.
// Only the last one explains its failure.
func (o *options) runUntilPassed(log io.Writer) (bool, error) {
	deadline := time.Now().Add(o.retryFor)
	for {
		result, err := execute(o.command)
		if err != nil {
			return false, err
		}
		last, explanation := !time.Now().Before(deadline), io.Discard
		if last {
			explanation = log
		}
		passed, err := o.judge(result, explanation)
		result.close()
		if passed || last || err != nil {
			return passed, err
		}
		time.Sleep(min(o.retryPause, time.Until(deadline)))
	}
}

// judge checks the status, then stderr, then stdout, and stops at the first of
// the three that fails.
func (o *options) judge(r *result, log io.Writer) (bool, error) {
	if problem := o.status.problem(r.status); problem != "" {
		fmt.Fprintf(log, "Fail: %s\n", problem)
		for _, s := range []*stream{r.stdout, r.stderr} {
			fmt.Fprintf(log, "%s:\n", s.name)
			s.show(log)
			fmt.Fprintln(log)
		}
		return false, nil
	}
	if passed, err := checkStream(o.stderr, r.stderr, log); !passed {
		return false, err
	}
	return checkStream(o.stdout, r.stdout, log)
}
