package atf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const usage = `Usage: %[1]s [-r FILE] [-s DIR] [-v NAME=VALUE]... CASE[:cleanup]
       %[1]s -l

This is an ATF test program. To run all its cases, each in isolation:

    atfrun test %[1]s

  -l             list the cases
  -r FILE        write the result to FILE instead of stdout
  -s DIR         the source directory, if not the program's own
  -v NAME=VALUE  set a configuration variable
`

// Main does what the command line asks, which is to list the cases or to run one
// part of one of them, and exits.
//
//go:noinline
func Main(cases ...Case) {
	// A runner recognises a Go test program by this function's name, which is still in
	// a stripped binary. That is why it must not be inlined.
	status, err := runCommandLine(cases, os.Args[1:])
	if err != nil {
		printDiagnostic("ERROR", err.Error())
		status = 1
	}
	os.Exit(status)
}

func printDiagnostic(level, text string) {
	fmt.Fprintf(os.Stderr, "%s: %s: %s\n", filepath.Base(os.Args[0]), level, text)
}

func runCommandLine(cases []Case, args []string) (status int, err error) {
	if err := validate(cases); err != nil {
		return 0, err
	}
	r, err := parseRequest(args)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%w; -h shows the usage", err)
	case r.help:
		_, err = fmt.Printf(usage, os.Args[0])
		return 0, err
	case r.list:
		_, err = os.Stdout.WriteString(listing(cases))
		return 0, err
	}
	i := slices.IndexFunc(cases, func(c Case) bool { return c.Name == r.name })
	if i < 0 {
		return 0, fmt.Errorf("unknown test case %q; -l lists them", r.name)
	}
	if err := r.resolvePaths(); err != nil {
		return 0, err
	}
	if os.Getenv("__RUNNING_INSIDE_ATF_RUN") != "internal-yes-value" {
		printDiagnostic("WARNING", "no runner is isolating this case, timing it or checking its requirements; try atfrun debug")
	}
	part := cases[i].Body
	if r.cleanup {
		part = cases[i].Cleanup
	}
	if part == nil {
		return 0, nil
	}
	return newT(r).run(part), nil
}

// A request is a parsed command line.
type request struct {
	help, list bool
	name       string
	cleanup    bool
	// resultFile is "" for stdout.
	resultFile string
	srcDir     string
	vars       map[string]string
}

// parseRequest reads options as getopt does. Runners attach a value to its flag,
// as in -rFILE, which package flag does not understand.
func parseRequest(args []string) (*request, error) {
	r := &request{vars: map[string]string{}}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		arg := args[0]
		args = args[1:]
		switch flag, value := arg[:2], arg[2:]; {
		case arg == "--":
			return r, r.setOperands(args)
		case arg == "-h" || arg == "--help":
			return &request{help: true}, nil
		case arg == "-l":
			r.list = true
		case flag != "-r" && flag != "-s" && flag != "-v":
			return nil, fmt.Errorf("unknown option %s", arg)
		case value == "" && len(args) == 0:
			return nil, fmt.Errorf("option %s needs a value", flag)
		default:
			if value == "" {
				value, args = args[0], args[1:]
			}
			if err := r.setOption(flag, value); err != nil {
				return nil, err
			}
		}
	}
	return r, r.setOperands(args)
}

func (r *request) setOption(flag, value string) error {
	switch flag {
	case "-r":
		r.resultFile = value
	case "-s":
		r.srcDir = value
	default:
		name, text, ok := strings.Cut(value, "=")
		if !ok || name == "" {
			return fmt.Errorf("-v %q: want NAME=VALUE", value)
		}
		r.vars[name] = text
	}
	return nil
}

func (r *request) setOperands(args []string) error {
	switch {
	case r.list && len(args) == 0:
		return nil
	case r.list:
		return errors.New("-l takes no test case name")
	case len(args) == 0:
		return fmt.Errorf("name a test case, or run them all with \"atfrun test %s\"", os.Args[0])
	case len(args) > 1:
		return errors.New("name one test case, after the options")
	}
	name, part, hasPart := strings.Cut(args[0], ":")
	if hasPart && part != "body" && part != "cleanup" {
		return fmt.Errorf("unknown test case part %q: want body or cleanup", part)
	}
	r.name, r.cleanup = name, part == "cleanup"
	return nil
}

// resolvePaths makes the paths absolute before a body can change directory.
func (r *request) resolvePaths() (err error) {
	if r.srcDir == "" {
		// Use the path that the program was run by, so that a link gives its own directory.
		program := os.Args[0]
		if filepath.Base(program) == program {
			if program, err = os.Executable(); err != nil {
				return fmt.Errorf("cannot find the source directory: %w; give it with -s", err)
			}
		}
		r.srcDir = filepath.Dir(program)
	}
	if r.srcDir, err = filepath.Abs(r.srcDir); err == nil && r.resultFile != "" {
		r.resultFile, err = filepath.Abs(r.resultFile)
	}
	return err
}
