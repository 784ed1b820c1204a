package main

import (
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/scaffold"
)

type initCmd struct {
	Dir string `arg:"" optional:"" default:"." help:"Where to write; it is made if need be."`
}

func (*initCmd) Help() string {
	return `The test is a shell script, and needs only a POSIX shell. No file is replaced.

Examples:
	atfrun init && atfrun
	atfrun init tests && atfrun test -k tests`
}

func (c *initCmd) Run() error {
	paths, err := scaffold.Write(c.Dir)
	if err != nil {
		return err
	}
	return writeStdout("Wrote " + strings.Join(paths, " and ") + ".\n")
}
