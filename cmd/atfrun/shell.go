package main

import (
	"github.com/atfrun/atfrun/atf/check"
	"github.com/atfrun/atfrun/atf/shell"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
)

// The sh and check commands read their own flags, and main hands over to them before
// any parsing. They are in the table for help, the man page and completions.

type shCmd struct {
	Args []string `arg:"" optional:"" passthrough:"" placeholder:"ARGUMENT" complete:"file" help:"[-s SHELL] SCRIPT, and then the script's own: -l, or [-v NAME=VALUE] CASE."`
}

func (*shCmd) Help() string {
	return `This is atf-sh. The script runs by itself, with no isolation and no deadline;
"atfrun debug" gives it both.

Examples:
	atfrun sh ./first_test -l
	atfrun sh ./first_test greeting`
}

func (c *shCmd) Run() error { return exit.Status(shell.Main(c.Args)) }

type checkCmd struct {
	Args []string `arg:"" optional:"" passthrough:"" placeholder:"ARGUMENT" complete:"command" help:"[-s STATUS] [-o CHECK] [-e CHECK] [-r TIMEOUT] [-x] COMMAND..."`
}

func (*checkCmd) Help() string {
	return `This is atf-check. Unless told otherwise it wants exit status 0 and no output.
"atfrun check --help" lists the checks.

Examples:
	atfrun check -o inline:'hello\n' echo hello
	atfrun check -s not-exit:0 -e match:'No such file' cat missing`
}

func (c *checkCmd) Run() error { return exit.Status(check.Main(c.Args)) }
