package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/manual"
)

const description = `Run tests, and end everything that they start. When a case is over
its whole process tree is gone, and atfrun says what was there.`

const overview = `Examples:
	atfrun init && atfrun              write a first suite, and run it
	atfrun test -j auto net            run the cases under net/, in parallel
	atfrun exec --timeout 10m -- make  limit any command, and leave nothing

Run "atfrun help COMMAND" for the flags of a command, and more examples.`

const exitStatusTopic = `	0  all is good
	1  a bad verdict, a filter that matched nothing, or an incomplete run
	2  atfrun could not do its own job
	3  bad usage

"atfrun exec" has the statuses of GNU timeout instead. After SIGINT, SIGTERM or
SIGHUP, atfrun cleans up and then dies of that signal.`

const environmentTopic = `	ATFRUN_STRATEGY  the kill strategy, unless --strategy is given
	ATFRUN_GITHUB    off: do nothing special on GitHub Actions
	ATFRUN_STORE     where runs are stored, unless -r is given
	ATF_SHELL        the shell that runs atf-sh programs
	NO_COLOR         no colour, unless --color=always is given
	TMPDIR           where work directories are made`

const namesTopic = `Through a link named atf-sh, atf-check, atf-run, atf-report, kyua or timeout,
atfrun acts as that program.`

// fullGrammar returns the grammar of every command.
func fullGrammar() (*kong.Node, error) {
	parser, err := newParser(commands()...)
	if err != nil {
		return nil, err
	}
	return parser.Model.Node, nil
}

type helpCmd struct {
	Command string `arg:"" optional:"" help:"The command to explain."`
}

func (*helpCmd) Help() string {
	return `Examples:
	atfrun help
	atfrun help exec`
}

func (c *helpCmd) Run() error {
	app, err := fullGrammar()
	if err != nil {
		return err
	}
	if c.Command == "" {
		return writeStdout(manual.Overview(app, overview))
	}
	for _, command := range app.Children {
		if command.Name == c.Command {
			return writeStdout(manual.Help(command))
		}
	}
	return exit.Usagef("there is no command %q; \"atfrun help\" lists them", c.Command)
}

type completionsCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (*completionsCmd) Help() string {
	return `The script completes commands, flags and their values. It completes the names of
cases by running "atfrun list", which runs the suite's programs to list them.

Examples:
	eval "$(atfrun completions bash)"    in ~/.bashrc
	eval "$(atfrun completions zsh)"     in ~/.zshrc, after compinit
	atfrun completions fish | source     in ~/.config/fish/config.fish`
}

func (c *completionsCmd) Run() error {
	app, err := fullGrammar()
	if err != nil {
		return err
	}
	scripts := map[string]func(*kong.Node) string{"bash": manual.Bash, "zsh": manual.Zsh, "fish": manual.Fish}
	return writeStdout(scripts[c.Shell](app))
}

type manCmd struct{}

func (*manCmd) Help() string {
	return `The page is dated by SOURCE_DATE_EPOCH, if that is set.

Examples:
	atfrun man > atfrun.1 && man ./atfrun.1`
}

func (*manCmd) Run() error {
	app, err := fullGrammar()
	if err != nil {
		return err
	}
	date := time.Now()
	if epoch := os.Getenv("SOURCE_DATE_EPOCH"); epoch != "" {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		if err != nil {
			return fmt.Errorf("SOURCE_DATE_EPOCH=%q: want seconds since 1970", epoch)
		}
		date = time.Unix(seconds, 0)
	}
	return writeStdout(manual.Man(app, buildVersion(), date, []manual.Topic{
		{Title: "Other names", Text: namesTopic},
		{Title: "Environment", Text: environmentTopic},
		{Title: "Exit status", Text: exitStatusTopic},
	}))
}
