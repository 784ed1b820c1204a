package main

import (
	"fmt"
	"os"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/names"
	"github.com/atfrun/atfrun/report"
)

type installNamesCmd struct {
	Dir string `arg:"" placeholder:"DIR" help:"The prefix to install under; it is made if need be."`
}

func (*installNamesCmd) Help() string {
	return `DIR/bin gets links named kyua, atf-run, atf-report, atf-sh and atf-check, and
DIR/share the pkg-config file and Autoconf macros that configure scripts look
for. Only atfrun's own files are replaced. Tests in C or C++ still need libatf.

Examples:
	atfrun install-names ~/atfrun-names
	atfrun install-names /usr/local`
}

func (c *installNamesCmd) Run() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	layout, err := names.Install(c.Dir, self)
	if err != nil {
		return err
	}
	return writeStdout(fmt.Sprintf("Installed. Have these searched first:\n  PATH             %s\n  PKG_CONFIG_PATH  %s\n  ACLOCAL_PATH     %s\n",
		report.Printable(layout.Bin), report.Printable(layout.PkgConfig), report.Printable(layout.Macros)))
}
