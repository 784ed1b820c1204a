// Package kyua is atfrun under the name kyua: that program's commands, options,
// output lines and exit codes. What atfrun has to add, such as a case's leaks,
// goes to stderr as warnings, so that stdout stays as scripts expect it.
//
// docs/migrating.md lists the differences that can break a script. These others
// change only what a person reads:
//
//   - An error in a suite or configuration file starts as kyua's does, but then gives
//     the file and line at fault, and is not nested once for each include.
//   - "list -v" shows no properties for a program that cannot be listed.
//   - "report --verbose" gives the top of the suite as the current directory, and shows
//     a plain or TAP case with the properties of its Kyuafile, not the defaults.
//   - "report --verbose" and "debug" add the tree that hung to a case's stderr.
//   - The files left in a work directory are also listed when only the cleanup fails.
//   - Control characters and bytes that are not UTF-8 are escaped in a case's output
//     if that goes to a terminal.
//   - The log level debug adds nothing to info, and "about" and "help" have other text.
package kyua

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/outlet"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/session"
	"github.com/atfrun/atfrun/report"
)

// An invocation is one use of the command line.
type invocation struct {
	version string
	stdout  *bufio.Writer
	log     logFile
	// ignoredSIGINT says that the process was started ignoring it.
	ignoredSIGINT bool

	configFile, logPath, logLevel string
	variables                     [][2]string
	wantsHelp, wantsVersion       bool
}

// Main runs the command line args, without argv[0], and prints any error. It
// returns how the process is to end, for [exit.Now].
func Main(args []string, version string) error {
	k := &invocation{version: version, stdout: bufio.NewWriter(outlet.Stdout()), logLevel: "info"}
	name, err := k.dispatch(args)
	if flushErr := k.stdout.Flush(); err == nil {
		err = flushErr
	}
	defer k.log.close()
	if mistake, ok := errors.AsType[getopt.Error](err); ok {
		topic := ""
		if name != "" {
			topic, name = " "+name, " for command "+name
		}
		k.log.add(logError, mistake.Error())
		fmt.Fprintf(outlet.Stderr(), "Usage error%s: %s.\nType 'kyua help%s' for usage information.\n", name, report.Printable(mistake.Error()), topic)
		return exit.Usage
	}
	interrupted, ok := errors.AsType[*session.Interrupted](err)
	if !ok {
		k.printError(err)
		return err
	}
	k.printError(interrupted.Earlier)
	k.printError(kyuaError("Interrupted by " + interrupted.Signal.Error()))
	if k.ignoredSIGINT && interrupted.Signal == exit.Signal(syscall.SIGINT) {
		return exit.Failure // as kyua does: it cannot die of a signal that it was started ignoring
	}
	return err
}

func (k *invocation) printError(err error) {
	_, message := exit.Classify(err)
	for line := range strings.Lines(message) {
		line = strings.TrimSuffix(line, "\n")
		k.log.add(logError, line)
		fmt.Fprintf(outlet.Stderr(), "kyua: E: %s.\n", report.Printable(line))
	}
}

// dispatch also returns the name of the command, once that is known to exist.
func (k *invocation) dispatch(args []string) (name string, err error) {
	line := strings.Join(args, " ")
	if args, err = getopt.Parse(args, k.generalOptions()); err != nil {
		return "", err
	}
	if err := k.startLog(line); err != nil {
		return "", err
	}
	switch {
	case k.wantsVersion:
		args = []string{"about", "version"}
	case k.wantsHelp:
		args = []string{"help"}
	case len(args) == 0:
		return "", getopt.Error("No command provided")
	}
	c, ok := k.command(args[0])
	if !ok {
		return "", getopt.Error("Unknown command '" + args[0] + "'")
	}
	if c.run == nil {
		return c.name, fmt.Errorf("%s is not offered: this kyua is atfrun, which keeps no SQLite files; \"atfrun report --format json\" gives the results as data", c.name)
	}
	args, err = getopt.Parse(args[1:], c.options)
	switch {
	case err != nil:
		return c.name, err
	case len(args) < c.minArgs:
		return c.name, getopt.Error("Not enough arguments")
	case len(args) > c.maxArgs:
		return c.name, getopt.Error("Too many arguments")
	}
	return c.name, c.run(args)
}

func (k *invocation) generalOptions() []getopt.Option {
	return []getopt.Option{
		{Short: "c", Long: "config", Argument: "file", Set: setPath(&k.configFile),
			Help: "The configuration file, or 'none' (default: ~/.kyua/kyua.conf, else /etc/kyua/kyua.conf)."},
		{Short: "v", Long: "variable", Argument: "K=V", Set: k.addVariable, Help: "Sets one key of the configuration."},
		{Long: "loglevel", Argument: "level", Set: getopt.Text(&k.logLevel), Help: "What to log: error, warning, info (the default) or debug."},
		{Long: "logfile", Argument: "file", Set: setPath(&k.logPath), Help: "The log (default: one in ~/.kyua/logs)."},
		{Short: "h", Long: "help", Set: getopt.Flag(&k.wantsHelp), Help: "The same as the command help."},
		{Long: "version", Set: getopt.Flag(&k.wantsVersion), Help: "The same as the command about version."},
	}
}

func (k *invocation) startLog(commandLine string) error {
	level, err := parseLogLevel(k.logLevel)
	if err != nil {
		return err
	}
	// A user with no usable home has not asked for a log, and is not told.
	if k.log, err = openLog(k.logPath, level); err != nil && k.logPath != "" {
		k.warn("No log is kept: " + err.Error())
	}
	k.log.add(logInfo, k.identity())
	k.log.add(logInfo, "Command line: kyua "+commandLine)
	return nil
}

func setPath(into *string) func(string) error {
	return func(value string) error {
		if value == "" {
			return kyuaError("Invalid path '': Cannot be empty")
		}
		*into = value
		return nil
	}
}

func (k *invocation) addVariable(assignment string) error {
	key, value, found := strings.Cut(assignment, "=")
	switch {
	case !found:
		return kyuaError("Argument does not have the form 'K=V'")
	case key == "":
		return kyuaError("Empty property name")
	case value == "":
		return kyuaError("Empty value")
	}
	k.variables = append(k.variables, [2]string{key, value})
	return nil
}

func (k *invocation) loadConfig(ctx context.Context) (*suite.Config, error) {
	config, err := suite.LoadConfig(ctx, k.configFile)
	if err != nil {
		return nil, loadFailure(config.File, err)
	}
	for _, variable := range k.variables {
		if err := config.Set(variable[0], variable[1]); err != nil {
			return nil, err
		}
	}
	return config, nil
}

func loadFailure(file string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return kyuaError(fmt.Sprintf("Load of '%[1]s' failed: File '%[1]s' not found", file))
	}
	return fmt.Errorf("%s: %w", "Load of '"+file+"' failed", err)
}

// A kyuaError is an error in kyua's words, capital letter and all.
type kyuaError string

func (f kyuaError) Error() string { return string(f) }
