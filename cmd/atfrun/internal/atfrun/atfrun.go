// Package atfrun is atfrun under the name atf-run: it runs ./Atffile and writes
// the stream that atf-report reads.
//
// docs/migrating.md lists the differences from ATF's that can change a verdict or break
// a script. Besides those, reasons are trimmed; help, errors and the reasons for a bad
// listing or a program that cannot start have other words; and a listing's stderr is
// shown only if the program is bogus. Output is relayed at once on NetBSD and FreeBSD and
// every 10 ms elsewhere, stdout before stderr, so a slow reader does not slow the case.
package atfrun

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

const usage = `Usage: atf-run [-v NAME=VALUE]... [PROGRAM[:CASE] | DIRECTORY]...

Runs the programs of ./Atffile, or those named, and writes their results in the
form that atf-report reads.

  -v NAME=VALUE  Sets a configuration variable.
  -h             Shows this text.

This is atfrun %s, acting as atf-run. Under its own name it does more; see
"atfrun help".
`

// Main runs the command line args, without argv[0], and prints any error. It
// returns how the process is to end, for [exit.Now]: as in atf-run, every
// failure is status 1.
func Main(args []string, version string) error {
	variables, wantsHelp := map[string]string{}, false
	args, err := getopt.Parse(args, []getopt.Option{
		{Short: "h", Long: "help", Set: getopt.Flag(&wantsHelp)},
		{Long: "version", Set: getopt.Flag(&wantsHelp)},
		{Short: "v", Argument: "NAME=VALUE", Set: func(assignment string) error {
			name, value, found := strings.Cut(assignment, "=")
			if !found || name == "" {
				return errors.New("want NAME=VALUE")
			}
			variables[name] = value
			return nil
		}},
	})
	switch {
	case err != nil:
		err = fmt.Errorf("%w; see \"atf-run -h\"", err)
	case wantsHelp:
		_, err = fmt.Printf(usage, version)
	default:
		s := session.Begin(warn)
		err = s.End(run(s, args, variables, version))
	}
	return exit.AsATFTool("atf-run", err)
}

func warn(text string) {
	fmt.Fprintf(outlet.Stderr(), "atf-run: WARNING: %s\n", report.Printable(text))
}

func run(s *session.Session, args []string, variables map[string]string, version string) error {
	source, err := load(s, args, variables)
	if err != nil {
		return err
	}
	source.Settings.Grace, source.Settings.OutputLimit = new(time.Second), new(model.Size(math.MaxInt64))
	if err := placeWorkDirs(source.Suite.Programs); err != nil {
		return err
	}
	out, live := withHooks(outlet.Stdout()), outlet.Stdout().Paced()
	if term.IsTerminal(int(os.Stdout.Fd())) {
		live = report.NewPrintableWriter(live) // it holds nothing back after a whole record
	}
	stream := newRelay(report.NewTPSStream(out), live)
	options := driver.Options{Version: version, Stdout: stream.stdout, Stderr: stream.stderr, Narrow: inPlannedOrder}
	if _, err := s.NewDriver(source, options); err != nil {
		return err
	}
	var tally report.Tally
	sink := report.Tee(&tally, stream, warningSink{})
	if err := cmp.Or(s.Run(sink.Event, outlet.Stdout()), sink.Close(), out.Close()); err != nil {
		return err
	}
	if n := tally.Summary().WithSurvivors; n > 0 {
		warn(fmt.Sprintf("processes of %d of the cases could not be killed, and may still be running", n))
	}
	if !tally.Summary().Green() {
		return exit.Bad
	}
	return nil
}

// placeWorkDirs puts the work directories under ATF_WORKDIR, and leaves the programs
// the TMPDIR that the user has, or none.
func placeWorkDirs(programs []*model.Program) error {
	own, isSet := os.LookupEnv("TMPDIR")
	for _, p := range programs {
		if isSet {
			p.Env = append(p.Env, "TMPDIR="+own)
		} else {
			p.Unset = append(p.Unset, "TMPDIR")
		}
	}
	if dir := os.Getenv("ATF_WORKDIR"); dir != "" {
		return os.Setenv("TMPDIR", dir) // the runner works there
	}
	return nil
}

// inPlannedOrder keeps an exclusive case from being put off until the end, since
// its output could then not be written in its place. Every case runs alone anyway.
func inPlannedOrder(listing driver.Listing) ([]model.Case, error) {
	for i, c := range listing.Cases {
		if c.Metadata.Exclusive {
			listing.Cases[i].Metadata = new(*c.Metadata)
			listing.Cases[i].Metadata.Exclusive = false
		}
	}
	return listing.Cases, nil
}

func load(s *session.Session, args []string, variables map[string]string) (source driver.Source, err error) {
	var entries, filters []string
	for _, arg := range args {
		program, name := suite.SplitPattern(arg)
		if name != "" {
			filters = args
		}
		if name == "" || !slices.Contains(entries, program) {
			entries = append(entries, program)
		}
	}
	source.Config = &suite.Config{}
	if source.Suite, err = suite.Load(s.Context(), "Atffile", suite.Options{Entries: entries}); err != nil {
		return source, err
	}
	if source.Filter, err = suite.NewFilter(source.Suite, filters, nil); err != nil {
		return source, err
	}
	return source, source.Suite.Configure(source.Config, variables)
}

// warningSink is the sink for what the stream has no record for.
type warningSink struct{}

func (warningSink) Event(event model.Event) error {
	if warning, ok := event.(*model.Warning); ok {
		warn(warning.Text)
	} else if finished, ok := event.(*model.CaseFinished); ok && finished.Case.Name == model.ListingCase {
		for line := range bytes.Lines(finished.Stderr.Head) {
			warn(finished.Case.Program + ": " + string(bytes.TrimRight(line, "\r\n")))
		}
	}
	return nil
}

func (warningSink) Close() error { return nil }
