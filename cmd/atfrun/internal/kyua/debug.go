package kyua

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

// A debugRun runs one case, and keeps its result.
type debugRun struct {
	*suiteLoader
	caseOut, caseErr      debugOutput
	pause, pauseOnFailure bool

	id     string
	result *model.Result
}

// A debugOutput takes one of the case's streams. It is opened once the case is known
// to exist, so that a mistyped name does not truncate an earlier output file.
type debugOutput struct {
	path string
	io.WriteCloser
	file *outlet.Outlet
}

func (o *debugOutput) open() error {
	file, err := openOutput(o.path)
	if err == nil {
		o.WriteCloser, o.file = escapeIfTerminal(file), file
	}
	return err
}

func (o *debugOutput) close() error {
	if o.file == nil {
		return nil
	}
	return cmp.Or(o.Close(), o.file.Close())
}

func (k *invocation) debugCommand() command {
	d := &debugRun{suiteLoader: k.newSuiteLoader(), caseOut: debugOutput{path: "/dev/stdout"}, caseErr: debugOutput{path: "/dev/stderr"}}
	return command{
		name: "debug", arguments: "program:case", help: "Runs one case and shows its output.", minArgs: 1, maxArgs: 1,
		options: d.options(
			getopt.Option{Long: "stdout", Argument: "path", Set: setPath(&d.caseOut.path), Help: "Takes the case's standard output."},
			getopt.Option{Long: "stderr", Argument: "path", Set: setPath(&d.caseErr.path), Help: "Takes the case's standard error."},
			getopt.Option{Long: "pause-before-cleanup", Set: getopt.Flag(&d.pause), Help: "Waits for Enter after the body."},
			getopt.Option{Short: "p", Long: "pause-before-cleanup-upon-fail", Set: getopt.Flag(&d.pauseOnFailure), Help: "The same, only after a bad verdict."},
		),
		run: func(args []string) error {
			d.id = args[0]
			if program, _ := suite.SplitPattern(d.id); program == d.id {
				return getopt.Error("'" + d.id + "' is not a test case identifier (missing ':'?)")
			}
			return d.inSession(d.run)(args)
		},
	}
}

func (d *debugRun) run(s *session.Session, source driver.Source) error {
	source.Settings.Jobs = new(1)
	_, err := s.NewDriver(source, driver.Options{
		Stdout: &d.caseOut, Stderr: &d.caseErr, BeforeCleanup: d.beforeCleanup,
		Narrow: func(listing driver.Listing) ([]model.Case, error) {
			if len(listing.Cases) == 0 {
				return nil, kyuaError("Unknown test case '" + d.id + "'")
			}
			return listing.Cases[:1], cmp.Or(d.caseOut.open(), d.caseErr.open())
		},
	})
	if err == nil {
		err = s.Run(d.event)
	}
	if d.result != nil {
		writeDiagnostics(d.caseErr, d.result)
	}
	if err := cmp.Or(err, d.caseOut.close(), d.caseErr.close()); err != nil || d.result == nil {
		return cmp.Or[error](err, exit.Bad)
	}

	fmt.Fprintf(d.stdout, "%s  ->  %s\n", report.Printable(d.result.Case.String()), outcomeText(d.result.Outcome))
	d.printWarnings(&model.CaseFinished{Result: *d.result})
	if !d.result.Verdict.Good() {
		return exit.Bad
	}
	return nil
}

func (d *debugRun) beforeCleanup(ctx context.Context, workDir string, body model.Outcome) {
	if d.pause || d.pauseOnFailure && !body.Verdict.Good() {
		session.AwaitEnter(ctx, workDir, body)
	}
}

func (d *debugRun) event(event model.Event) error {
	if finished, ok := event.(*model.CaseFinished); ok {
		d.result = &finished.Result
	} else {
		d.printWarnings(event)
	}
	return nil
}

func outcomeText(outcome model.Outcome) string {
	if outcome.Reason == "" {
		return outcome.Verdict.String()
	}
	return outcome.Verdict.String() + ": " + report.Printable(outcome.Reason)
}

// writeDiagnostics adds what kyua appends to a case's stderr, and the trees that hung.
func writeDiagnostics(w io.Writer, r *model.Result) {
	for _, hang := range r.Hangs {
		fmt.Fprintf(w, "Processes when the %v timed out after %v:\n", hang.Phase, hang.Limit)
		for _, line := range report.DrawHang(hang, report.TreeOptions{Limit: 40}) {
			fmt.Fprintln(w, "    "+line)
		}
	}
	if r.Backtrace != "" {
		fmt.Fprintln(w, strings.TrimRight(r.Backtrace, "\n"))
	}
	if len(r.FilesLeft) > 0 {
		fmt.Fprintf(w, "Files left in work directory after failure: %s\n", strings.Join(r.FilesLeft, ", "))
	}
}
