package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const exitMisuse = 2

// Main takes sh's arguments, [OPTION...] SCRIPT [ARGUMENT...] or
// [OPTION...] -c TEXT [NAME [ARGUMENT...]], and returns the exit code.
//
// Windows cannot start a script, so scriptCommand is asked for the command that
// runs a file. It returns nil if it knows none.
func Main(args []string, scriptCommand func(path string) []string) int {
	err := run(args, scriptCommand)
	if status, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return int(status)
	}
	fmt.Fprintf(os.Stderr, "embedded shell: %v\n", err)
	return exitMisuse
}

func run(args []string, scriptCommand func(path string) []string) error {
	var options []string
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-c" {
		options, args = append(options, args[0]), args[1:]
	}
	name, text, args, err := readSource(args)
	if err != nil {
		return err
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(text), name)
	if err != nil {
		return err
	}
	runner, err := interp.New(
		interp.StdIO(os.Stdin, os.Stdout, os.Stderr),
		interp.Params(append(append(options, "--"), args...)...),
		interp.ExecHandlers(commands{scriptCommand}.handler),
	)
	if err != nil {
		return err
	}
	return runner.Run(context.Background(), program)
}

// readSource returns $0, the program's text and its arguments.
func readSource(args []string) (name, text string, rest []string, err error) {
	switch {
	case len(args) == 0, len(args) == 1 && args[0] == "-c":
		return "", "", nil, errors.New("want a script, or -c and a command")
	case args[0] != "-c":
		content, err := os.ReadFile(args[0])
		return args[0], string(content), args[1:], err
	case len(args) == 2:
		return "sh", args[1], nil, nil
	}
	return args[2], args[1], args[3:], nil
}
