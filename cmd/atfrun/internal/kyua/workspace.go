package kyua

import (
	"context"
	"fmt"
	"time"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

// A workspace is the suite that test, list and debug act on.
type workspace struct {
	*invocation
	kyuafile, buildRoot string
}

func (k *invocation) newWorkspace() *workspace {
	return &workspace{invocation: k, kyuafile: "Kyuafile"}
}

func (w *workspace) options(more ...getopt.Option) []getopt.Option {
	return append([]getopt.Option{
		{Long: "build-root", Argument: "path", Set: setPath(&w.buildRoot), Help: "Where the programs are, if not beside their Kyuafiles."},
		{Short: "k", Long: "kyuafile", Argument: "file", Set: setPath(&w.kyuafile), Help: "The top file of the suite (default: Kyuafile)."},
	}, more...)
}

// inSession makes a command of a function that is given the loaded suite.
func (w *workspace) inSession(run func(*session.Session, driver.Source) error) func([]string) error {
	return func(filters []string) error {
		s := session.Begin()
		source, err := w.load(s.Context(), filters)
		if err == nil {
			err = run(s, source)
		}
		return s.End(err)
	}
}

func (w *workspace) load(ctx context.Context, filters []string) (source driver.Source, err error) {
	if source.Config, err = w.loadConfig(ctx); err != nil {
		return source, err
	}
	if source.Filter, err = suite.NewKyuaFilter(filters); err != nil {
		return source, err
	}
	source.Suite, err = suite.Load(ctx, w.kyuafile, suite.Options{BuildRoot: w.buildRoot, Output: w.stdout})
	if flushErr := w.stdout.Flush(); err == nil && flushErr != nil {
		return source, flushErr
	}
	if err != nil {
		return source, loadFailure(w.kyuafile, err)
	}
	return source, source.Suite.Configure(source.Config, nil)
}

// runSettings returns the settings of every run: kyua calls no case slow.
func runSettings() driver.Settings { return driver.Settings{SlowAfter: new(time.Duration(0))} }

func (k *invocation) listCommand() command {
	w, verbose := k.newWorkspace(), false
	return command{
		name: "list", arguments: "[filter ...]", help: "Lists the cases.", maxArgs: anyNumber,
		options: w.options(getopt.Option{Short: "v", Long: "verbose", Set: getopt.Flag(&verbose), Help: "Adds each case's suite and properties."}),
		run: w.inSession(func(s *session.Session, source driver.Source) error {
			d, err := s.NewDriver(source, runSettings(), driver.Options{})
			if err != nil {
				return err
			}
			listing, err := d.List(s.Context())
			if err != nil {
				return err
			}
			for _, warning := range listing.Warnings {
				k.warn(warning.Text)
			}
			for _, c := range listing.Cases {
				k.printCase(c, verbose)
			}
			return k.checkFilters(source.Filter)
		}),
	}
}

func (k *invocation) printCase(c model.Case, verbose bool) {
	if !verbose {
		fmt.Fprintln(k.stdout, report.Printable(c.ID().String()))
		return
	}
	fmt.Fprintf(k.stdout, "%s (%s)\n", report.Printable(c.ID().String()), report.Printable(c.Program.Suite))
	for _, property := range shownMetadata(c.Name, c.Metadata).Properties() {
		fmt.Fprintf(k.stdout, "    %s\n", report.Printable(property.Name+" = "+property.Value))
	}
}

// shownMetadata gives the entry for a failed listing the description that it has in kyua.
func shownMetadata(name string, metadata *model.Metadata) *model.Metadata {
	if name != model.ListingCase {
		return metadata
	}
	shown := *metadata
	shown.Description = "Represents the correct processing of the test cases list"
	return &shown
}
