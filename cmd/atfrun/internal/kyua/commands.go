package kyua

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/atfrun/atfrun/atf/protocol"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/getopt"
	"github.com/atfrun/atfrun/report"
)

type command struct {
	name, arguments, help string
	minArgs, maxArgs      int
	options               []getopt.Option
	// run is nil for a command of kyua's that is not offered.
	run func(args []string) error
}

const anyNumber = math.MaxInt

func (k *invocation) commands() []command {
	return []command{
		k.testCommand(), k.listCommand(), k.debugCommand(),
		k.reportCommand(), k.htmlCommand(), k.junitCommand(),
		{name: "config", arguments: "[key ...]", help: "Prints the configuration.", maxArgs: anyNumber, run: k.printConfig},
		{name: "about", arguments: "[authors|license|version]", help: "Says what this program is.", maxArgs: 1, run: k.about},
		{name: "help", arguments: "[command]", help: "Explains the commands.", maxArgs: 1, run: k.help},
		{name: "db-exec", help: "Not offered: there are no SQLite files."},
		{name: "db-migrate", help: "Not offered: there are no SQLite files."},
	}
}

func (k *invocation) command(name string) (command, bool) {
	for _, c := range k.commands() {
		if c.name == name {
			return c, true
		}
	}
	return command{}, false
}

// banner ends in the release of kyua that is followed, which scripts compare.
const banner = "kyua (atfrun) 0.14"

func (k *invocation) identity() string { return "This is atfrun " + k.version + ", acting as kyua." }

func (k *invocation) about(args []string) error {
	const (
		credits = "It is a separate program from Kyua. Its formats, and the messages that it matches,\n" +
			"are those of ATF and Kyua, by Julio Merino and their other authors."
		license = "No license has been chosen for atfrun. Kyua's license does not apply to it."
	)
	identity := k.identity()
	switch topic := strings.Join(args, ""); topic {
	case "":
		fmt.Fprintf(k.stdout, "%s\n\n%s\n%s\n\n%s\n\nHomepage: https://github.com/atfrun/atfrun\n", banner, identity, credits, license)
	case "version":
		fmt.Fprintf(k.stdout, "%s\n%s\n", banner, identity)
	case "authors":
		fmt.Fprintf(k.stdout, "%s\n%s\n", identity, credits)
	case "license":
		fmt.Fprintf(k.stdout, "%s\n%s\n", identity, license)
	default:
		return getopt.Error("Invalid about topic '" + topic + "'")
	}
	return nil
}

func (k *invocation) help(args []string) error {
	out := tabwriter.NewWriter(k.stdout, 0, 0, 2, ' ', 0)
	listOptions := func(kind string, options []getopt.Option) {
		if len(options) > 0 {
			fmt.Fprintf(out, "\nAvailable %s options:\n", kind)
		}
		for _, option := range options {
			fmt.Fprintf(out, "  %s\t%s\n", option.Synopsis(), option.Help)
		}
	}
	if len(args) == 0 {
		fmt.Fprintf(out, "%s\n\nUsage: kyua [general_options] command [command_options] [args]\n", banner)
		listOptions("general", k.generalOptions())
		fmt.Fprint(out, "\nCommands:\n")
		for _, c := range k.commands() {
			fmt.Fprintf(out, "  %s\t%s\n", c.name, c.help)
		}
	} else {
		c, ok := k.command(args[0])
		if !ok {
			return getopt.Error("The command " + args[0] + " does not exist")
		}
		usage := strings.TrimSpace(c.name + " [command_options] " + c.arguments)
		fmt.Fprintf(out, "%s\n\nUsage: kyua [general_options] %s\n\n%s\n", banner, usage, c.help)
		listOptions("general", k.generalOptions())
		listOptions("command", c.options)
	}
	fmt.Fprint(out, "\nUnder its own name atfrun does more; see \"atfrun help\".\n")
	return out.Flush()
}

func (k *invocation) printConfig(keys []string) error {
	config, err := k.loadConfig(context.Background())
	if err != nil {
		return err
	}
	values := configValues(config)
	if len(keys) == 0 {
		keys = slices.Sorted(maps.Keys(values))
	}
	for _, key := range keys {
		if value, ok := values[key]; ok {
			fmt.Fprintf(k.stdout, "%s = %s\n", report.Printable(key), report.Printable(value))
		} else {
			k.warn("'" + key + "' is not defined")
			err = exit.Bad
		}
	}
	return err
}

func configValues(config *suite.Config) map[string]string {
	machine := protocol.ThisMachine()
	execEnvs := "host"
	if machine.HasJails {
		execEnvs += " jail"
	}
	values := map[string]string{
		"architecture":             cmp.Or(config.Architecture, machine.Architecture),
		"platform":                 cmp.Or(config.Platform, machine.Platform),
		"parallelism":              strconv.Itoa(max(config.Parallelism, 1)),
		"execenvs":                 cmp.Or(strings.Join(config.ExecEnvs, " "), execEnvs),
		"unprivileged_user":        config.UnprivilegedUser,
		"strategy." + runtime.GOOS: config.Strategy,
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	for key, value := range config.Variables {
		values["test_suites."+key] = value
	}
	return values
}
