package kyua

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/internal/plansize"
	"github.com/atfrun/atfrun/report"
)

func (k *invocation) testCommand() command {
	l, results := k.newSuiteLoader(), newResults
	return command{
		name: "test", arguments: "[filter ...]", help: "Runs the cases and stores the results.", maxArgs: anyNumber,
		options: l.options(getopt.Option{Short: "r", Long: "results-file", Argument: "file", Set: setPath(&results),
			Help: "A new or empty file for the results (default: one in ~/.kyua/store)."}),
		run: l.inSession(func(s *session.Session, source driver.Source) error { return k.test(s, source, results) }),
	}
}

func (k *invocation) test(s *session.Session, source driver.Source, results string) error {
	if _, err := s.NewDriver(source, driver.Options{Version: k.version, Admit: plansize.NewCheck(1)}); err != nil {
		return err
	}
	store, err := k.storeRun(results, source.Suite.Root)
	if err != nil {
		return err
	}
	var tally report.Tally
	sink := report.Tee(store, &tally, &progressSink{invocation: k})
	if err := cmp.Or(s.Run(sink.Event, outlet.Stdout()), sink.Close()); err != nil || s.Context().Err() != nil {
		return err
	}

	summary := tally.Summary()
	if summary.Total() > 0 {
		fmt.Fprintln(k.stdout)
	}
	if store.id != "" {
		fmt.Fprintf(k.stdout, "Results file id is %s\n", report.Printable(store.id))
	}
	fmt.Fprintf(k.stdout, "Results saved to %s\n", report.Printable(store.path))
	k.log.add(logInfo, "Results saved to "+store.path)
	if summary.Total() > 0 {
		fmt.Fprintf(k.stdout, "\n%s\n", closingLine(summary, runtime.GOOS))
	}
	k.warnOfSurvivors(summary)
	if err := k.checkFilters(source.Filter); err != nil || !summary.Green() {
		return exit.Bad
	}
	return nil
}

// closingLine sums a run up as the system's own kyua does.
func closingLine(s report.Summary, system string) string {
	bad := s.Failed + s.Broken
	if system == "freebsd" {
		return fmt.Sprintf("%d/%d passed (%d broken, %d failed, %d skipped)", s.Total()-bad-s.Skipped, s.Total(), s.Broken, s.Failed, s.Skipped)
	}
	return fmt.Sprintf("%d/%d passed (%d failed)", s.Total()-bad, s.Total(), bad)
}

// progressSink is the sink that prints kyua's line for each case.
type progressSink struct {
	*invocation
	jobs int
	// partialLine is the start of a line whose case is still running.
	partialLine string
}

func (p *progressSink) Event(event model.Event) error {
	switch event := event.(type) {
	case *model.RunStarted:
		p.jobs = event.Jobs
	case *model.CaseStarted:
		p.log.add(logInfo, "Started "+event.Case.String())
		if p.jobs == 1 { // So a log shows which case hangs.
			p.partialLine = report.Printable(event.Case.String()) + "  ->  "
			fmt.Fprint(p.stdout, p.partialLine)
		}
	case *model.CaseFinished:
		line := report.ResultLine(&event.Result)
		p.log.add(logInfo, line)
		fmt.Fprintln(p.stdout, strings.TrimPrefix(line, p.partialLine))
		p.partialLine = ""
	}
	p.printWarnings(event)
	return p.stdout.Flush()
}

func (p *progressSink) Close() error {
	if p.partialLine != "" {
		p.partialLine = ""
		fmt.Fprintln(p.stdout)
	}
	return p.stdout.Flush()
}
