package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/manual"
)

// A command is a row of the table that parsing, help and completions share.
type command struct {
	name, summary string
	// grammar points to a struct with kong's tags.
	grammar grammar
}

type grammar interface {
	// Help returns what follows the summary, as package manual describes.
	Help() string
	// Run does the work. Package exit says how its error ends the process.
	Run() error
}

// commands returns the table. Its first row is the default command.
func commands() []command {
	return []command{
		{"test", "Run a suite. This is the default command.", &testCmd{}},
		{"list", "List the cases of a suite.", &listCmd{}},
		{"debug", "Run one case with its output live.", &debugCmd{}},
		{"report", "Show, convert or merge stored runs.", &reportCmd{}},
		{"runs", "List the stored runs.", &runsCmd{}},
		{"exec", "Run any command under a limit, and leave nothing of it behind.", &execCmd{}},
		{"ps", "Show a process tree.", &psCmd{}},
		{"kill", "End a process tree that something else started.", &killCmd{}},
		{"strategies", "Show which ways of ending a tree work here.", &strategiesCmd{}},
		{"bench", "Compare ways of killing a tree, on hard trees.", &benchCmd{}},
		{"probe", "Ask the kernel what a tree killer needs to know.", &probeCmd{}},
		{"sh", "Run a shell test program by hand, as atf-sh.", &shCmd{}},
		{"check", "Run a command and check its status and output, as atf-check.", &checkCmd{}},
		{"init", "Write a Kyuafile, a first test and an atfrun.toml.", &initCmd{}},
		{"install-names", "Install the names of kyua and ATF, and what configure looks for.", &installNamesCmd{}},
		{"completions", "Print a completion script for a shell.", &completionsCmd{}},
		{"man", "Print the man page.", &manCmd{}},
		{"version", "Print the version.", &versionCmd{}},
		{"help", "Show help on a command.", &helpCmd{}},
	}
}

// execute runs the command that args name.
func execute(args []string) error {
	var hint string
	if len(args) > 0 {
		hint = commandHint(args[0])
	}
	chosen, args := chooseCommand(args)
	if test, ok := chosen.grammar.(*testCmd); ok {
		test.commandHint = hint
	}
	// Only the chosen command is reflected on, which keeps "exec" quick.
	parser, err := newParser(chosen)
	if err != nil {
		return err
	}
	if err = checkFlagTypos(parser.Model.Children[0], args); err == nil {
		err = parse(parser, chosen, args)
	}
	switch {
	case errors.Is(err, errHelp):
		return writeStdout(manual.Help(parser.Model.Children[0]))
	case err != nil && hint != "":
		err = exit.Usagef("%w\n%s", err, hint)
	case err != nil:
		err = exit.Usagef("%w\nRun \"atfrun help %s\" for usage.", err, chosen.name)
	default:
		err = chosen.grammar.Run()
	}
	if own, ok := chosen.grammar.(interface{ withExitStatus(error) error }); ok {
		return own.withExitStatus(err)
	}
	return err
}

// parse fills in the command's grammar. A command that runs test programs gets the words after
// "--" separately.
func parse(parser *kong.Kong, c command, args []string) error {
	taker, takes := c.grammar.(interface{ takeAfterDashes([]string) })
	end := len(args)
	if takes && c.name != "exec" { // exec embeds settingFlags too, but its words after "--" are its command
		end = endOfFlags(parser.Model.Children[0], args)
	}
	_, err := parser.Parse(append([]string{c.name}, args[:end]...))
	if end+1 >= len(args) {
		return err
	}
	words := args[end+1:]
	if err != nil && parser.Model.Children[0].Positional[0].Required { // as in "debug -- -program:case"
		_, err = parser.Parse(append([]string{c.name}, args[:end+2]...))
		words = words[1:]
	}
	taker.takeAfterDashes(words)
	return err
}

// chooseCommand returns the command that the first word names, or else the default
// one, with the arguments that are left for it.
func chooseCommand(args []string) (command, []string) {
	all := commands()
	if len(args) == 0 {
		return all[0], nil
	}
	name := args[0]
	switch name {
	case "-h", "--help":
		name = "help"
	case "--version":
		name = "version"
	}
	var leading []string
	rest := args[1:]
	if strings.HasPrefix(name, "-") {
		leading, name, rest = splitAtFirstWord(all[0], args)
	}
	if index := slices.IndexFunc(all, func(c command) bool { return c.name == name }); index >= 0 {
		return all[index], append(leading, rest...)
	}
	return all[0], args
}

// splitAtFirstWord finds the first argument that is neither one of c's flags nor its
// value, since kyua's users put -c and -v before the command. It returns the leading
// flags in their long form: to "list", -v means something else.
func splitAtFirstWord(c command, args []string) (leading []string, word string, rest []string) {
	parser, err := newParser(c)
	if err != nil {
		return nil, "", nil
	}
	flags := slices.Concat(parser.Model.Children[0].AllFlags(false)...)
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name, value, joined := strings.Cut(args[0], "=")
		if len(args[0]) > 2 && args[0][1] != '-' {
			name, value, joined = args[0][:2], args[0][2:], true
		}
		index := slices.IndexFunc(flags, func(f *kong.Flag) bool { return name == "--"+f.Name || name == "-"+string(f.Short) })
		if index < 0 {
			return nil, "", nil
		}
		if !joined && !flags[index].IsBool() && len(args) > 1 {
			args, value, joined = args[1:], args[1], true
		}
		if name = "--" + flags[index].Name; joined {
			name += "=" + value
		}
		leading = append(leading, name)
	}
	if len(args) == 0 {
		return nil, "", nil
	}
	return leading, args[0], args[1:]
}

var errHelp = errors.New("help was asked for")

type helpFlag bool

// BeforeReset is kong's earliest hook: help needs no valid command line.
func (helpFlag) BeforeReset() error { return errHelp }

func newParser(commands ...command) (*kong.Kong, error) {
	options := []kong.Option{
		kong.Name("atfrun"),
		kong.Description(description),
		kong.NoDefaultHelp(),
		kong.WithHyphenPrefixedParameters(true), // as getopt does
		kong.KindMapper(reflect.String, kong.MapperFunc(decodeString)),
		kong.Vars{"interfaces": manual.Interfaces()},
	}
	for _, c := range commands {
		if withSettings, ok := c.grammar.(interface{ declareFlags(command string) }); ok {
			withSettings.declareFlags(c.name)
		}
		options = append(options, kong.DynamicCommand(c.name, c.summary, "", c.grammar))
	}
	var root struct {
		Help helpFlag `short:"h" help:"Show this help."`
	}
	return kong.New(&root, options...)
}

// decodeString keeps an argument's bytes. kong's own decoder goes by way of
// JSON, which would change a file name that is not UTF-8.
func decodeString(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	if token.IsEOL() {
		return errNoValue
	}
	target.SetString(fmt.Sprint(token.Value))
	return nil
}
