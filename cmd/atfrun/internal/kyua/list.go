package kyua

import (
	"fmt"
	"os"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

func (k *invocation) listCommand() command {
	l, verbose := k.newSuiteLoader(), false
	return command{
		name: "list", arguments: "[filter ...]", help: "Lists the cases.", maxArgs: anyNumber,
		options: l.options(getopt.Option{Short: "v", Long: "verbose", Set: getopt.Flag(&verbose), Help: "Adds each case's suite and properties."}),
		run: l.inSession(func(s *session.Session, source driver.Source) error {
			if err := checkProgramsExist(source.Suite); err != nil {
				return loadFailure(l.kyuafile, err)
			}
			d, err := s.NewDriver(source, driver.Options{})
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

// checkProgramsExist is for a listing, which cannot show a missing program as broken as a run does.
func checkProgramsExist(s *suite.Suite) error {
	for _, program := range s.Programs {
		if _, err := os.Stat(program.Path); err != nil {
			return kyuaError("Non-existent test program '" + program.ID + "'")
		}
	}
	return nil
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
