package kyua

import (
	"fmt"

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
func (w *workspace) inSession(run func(*session.Session, session.Plan) error) func([]string) error {
	return func(filters []string) error {
		s := session.Begin()
		plan, err := w.plan(s, filters)
		if err == nil {
			err = run(s, plan)
		}
		return s.End(err)
	}
}

func (w *workspace) plan(s *session.Session, filters []string) (session.Plan, error) {
	plan := session.Plan{Version: w.version}
	var err error
	if plan.Config, err = w.loadConfig(s.Context()); err != nil {
		return plan, err
	}
	if plan.Filter, err = suite.NewKyuaFilter(filters); err != nil {
		return plan, err
	}
	plan.Suite, err = suite.Load(s.Context(), w.kyuafile, suite.Options{BuildRoot: w.buildRoot, Output: w.stdout})
	if flushErr := w.stdout.Flush(); err == nil && flushErr != nil {
		return plan, flushErr
	}
	if err != nil {
		return plan, loadFailure(w.kyuafile, err)
	}
	return plan, plan.Suite.Configure(plan.Config, nil)
}

func (k *invocation) listCommand() command {
	w, verbose := k.newWorkspace(), false
	return command{
		name: "list", arguments: "[filter ...]", help: "Lists the cases.", maxArgs: anyNumber,
		options: w.options(getopt.Option{Short: "v", Long: "verbose", Set: getopt.Flag(&verbose), Help: "Adds each case's suite and properties."}),
		run: w.inSession(func(s *session.Session, plan session.Plan) error {
			if err := s.Prepare(plan); err != nil {
				return err
			}
			listing, err := s.List()
			if err != nil {
				return err
			}
			for _, warning := range listing.Warnings {
				k.warn(warning)
			}
			for _, c := range listing.Cases {
				k.printCase(c, verbose)
			}
			return k.checkFilters(plan.Filter)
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
