package main

import (
	"bufio"
	"fmt"

	"github.com/atfrun/atfrun/atf/driver"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/report"
)

type listCmd struct {
	Filters []string `arg:"" optional:"" placeholder:"FILTER" complete:"case" help:"As for \"atfrun test\"."`

	settingFlags

	Verbose bool         `short:"v" help:"Add each case's suite and its properties, as kyua does."`
	Jobs    setting.Jobs `short:"j" placeholder:"N" default:"auto" complete:"auto" help:"Programs to list at once."`
}

func (*listCmd) Help() string {
	return `Prints one PROGRAM:CASE on each line. A program that cannot be listed shows as
PROGRAM:__test_cases_list__, with the reason on stderr.

Examples:
	atfrun list
	atfrun list -v net/t_socket
	atfrun list --shard 2/4`
}

func (c *listCmd) Run() error {
	s := session.Begin(warn)
	listing, err := c.list(s)
	// Nothing is running by the time we print, so "| head" may end us as it does others.
	if err := s.End(err); err != nil {
		return err
	}
	for _, warning := range listing.Warnings {
		warn(warning.Text)
	}
	if err := c.print(listing.Cases); err != nil {
		return err
	}
	for _, unmatched := range listing.Unmatched {
		warn(unmatched.Text)
	}
	if len(listing.Unmatched) > 0 {
		return exit.Bad
	}
	return nil
}

func (c *listCmd) list(s *session.Session) (driver.Listing, error) {
	settings := c.settings(c.Filters...)
	settings.CommandLine.Command, settings.Jobs = setting.List, new(int(c.Jobs))
	source, front, err := c.load(s, settings)
	if err != nil {
		return driver.Listing{}, err
	}
	options, err := c.optionsWithTimings(source, front)
	if err != nil {
		return driver.Listing{}, err
	}
	options.Building = printBuildNotice
	d, err := s.NewDriver(source, options)
	if err != nil {
		return driver.Listing{}, err
	}
	return d.List(s.Context())
}

func (c *listCmd) print(cases []model.Case) error {
	out := bufio.NewWriter(outlet.Stdout())
	for _, each := range cases {
		if each.ListFailure != nil {
			warn(fmt.Sprintf("%s cannot be listed: %s", each.Program.ID, each.ListFailure.Reason))
		}
		id := report.Printable(each.ID().String())
		if !c.Verbose {
			fmt.Fprintln(out, id)
			continue
		}
		fmt.Fprintf(out, "%s (%s)\n", id, report.Printable(each.Program.Suite))
		for _, property := range each.Metadata.Properties() {
			fmt.Fprintf(out, "    %s = %s\n", report.Printable(property.Name), report.Printable(property.Value))
		}
	}
	return out.Flush()
}
