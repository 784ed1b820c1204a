package main

import (
	"fmt"
	"strings"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/scaffold"
)

type initCmd struct {
	Dir string `arg:"" optional:"" default:"." help:"Where to write; it is made if need be."`
}

func (*initCmd) Help() string {
	return `The test is a shell script, and needs only a POSIX shell. No file is replaced.
Where there is a suite, a go.mod or a CMakeLists.txt, only atfrun.toml is written.

Examples:
	atfrun init && atfrun
	atfrun init tests && atfrun test -k tests`
}

func (c *initCmd) Run() error {
	paths, command, err := scaffold.Write(c.Dir)
	if err != nil {
		return err
	}
	return writeStdout(fmt.Sprintf("Wrote %s. In that directory, %q runs the tests.\n", strings.Join(paths, ", "), command))
}
