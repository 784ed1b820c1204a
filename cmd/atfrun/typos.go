package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// checkFlagTypos catches two typos that would otherwise parse: "-retries" stores the run
// in "etries", and "--junit --shuffle" writes the file "--shuffle".
func checkFlagTypos(command *kong.Node, args []string) error {
	if slices.ContainsFunc(command.Positional, func(p *kong.Positional) bool { return p.Passthrough }) {
		return nil // the words may be for another program
	}
	flags := slices.Concat(command.AllFlags(false)...)
	isLong := func(name string) bool {
		return slices.ContainsFunc(flags, func(f *kong.Flag) bool { return name == "--"+f.Name })
	}
	for i, arg := range args {
		switch name, _, _ := strings.Cut(arg, "="); {
		case arg == "--":
			return nil
		case i > 0 && args[i-1] == "--args": // the word is for the test programs
		case isLong("--go-flag") && goFlagAdvice(arg) != "" && (i == 0 || !takesValue(flags, args[i-1])):
			return fmt.Errorf("%s is a flag of go test; %s", name, goFlagAdvice(arg))
		case isLong("-" + name):
			return fmt.Errorf("%s needs two dashes: -%[1]s", name)
		case isLong(name) && i > 0 && takesValue(flags, args[i-1]):
			return fmt.Errorf("%s: %w", args[i-1], errNoValue)
		}
	}
	return nil
}

func takesValue(flags []*kong.Flag, arg string) bool {
	return slices.ContainsFunc(flags, func(f *kong.Flag) bool {
		return !f.IsBool() && (arg == "--"+f.Name || arg == "-"+string(f.Short))
	})
}

// endOfFlags returns the index of the first "--" that is no flag's value, or else len(args).
func endOfFlags(command *kong.Node, args []string) int {
	flags := slices.Concat(command.AllFlags(false)...)
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return i
		}
		if takesValue(flags, args[i]) {
			i++
		}
	}
	return len(args)
}

// goFlagAdvice says what to write for one of go test's flags, and is "" for any other
// argument. Several would parse: "-race" would store the run in "ace".
func goFlagAdvice(arg string) string {
	name, _, hasValue := strings.Cut(arg, "=")
	switch name {
	case "-race", "--race", "-cover", "-msan", "-asan", "-trimpath":
		return "write --go-flag=-" + strings.TrimLeft(arg, "-")
	case "-tags", "--tags", "-gcflags", "-ldflags", "-mod", "-vet":
		if !hasValue {
			arg += "=VALUE"
		}
		return "write --go-flag=-" + strings.TrimLeft(arg, "-")
	case "-short", "--short", "-test.short":
		return "write it last, as in: ./... -- -short"
	case "-run", "--run", "-test.run":
		return "write a filter, such as './...:TestOpen*'"
	case "-count":
		return "write --repeat N; no result is ever cached"
	}
	return ""
}

var errNoValue = errors.New("needs a value")

// commandHint returns a hint if the first argument may be a mistyped command, which
// the default command takes for a filter; otherwise "".
func commandHint(first string) string {
	isWord := first != "" && strings.TrimLeft(first, "abcdefghijklmnopqrstuvwxyz") == ""
	if !isWord || slices.ContainsFunc(commands(), func(c command) bool { return c.name == first }) {
		return ""
	}
	if _, err := os.Stat(first); err == nil {
		return ""
	}
	return fmt.Sprintf("'%s' is no command, so it was taken for a filter; \"atfrun help\" lists the commands", first)
}
