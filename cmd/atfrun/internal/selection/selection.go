// Package selection works out, from the command line and from earlier runs,
// which suite and which of its cases are meant.
package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/cmd/atfrun/internal/exit"
)

// A Request is what the command line says about the suite.
type Request struct {
	// File is the suite file, or its directory; empty for the current one's.
	File      string
	BuildRoot string
	// Interface, if not nil, says that Args are programs of this kind, whatever
	// suite file there may be.
	Interface *model.Interface
	// Args are filters and programs.
	Args, Exclude []string
	// Config is as for [suite.LoadConfig]. Variables are NAME=VALUE.
	Config    string
	Variables []string
	// Output takes what a Kyuafile prints.
	Output io.Writer
}

// A Selection is a configured suite, and the filter to apply to it.
type Selection struct {
	Suite  *suite.Suite
	Filter *suite.Filter
	Config *suite.Config
	// File is the suite file or directory that was named, by -k or by an argument.
	File string
}

// Load reads the suite and the configuration.
//
// Every argument is a filter. One that names a file which no suite lists also
// adds that file as a program, provided that it is spelt as a path or that there
// is no suite file. Nothing is added to a suite that was named outright.
func Load(ctx context.Context, r Request) (*Selection, error) {
	config, overrides, err := configure(ctx, r.Config, r.Variables)
	if err != nil {
		return nil, err
	}
	loaded, err := r.load(ctx)
	if err != nil {
		return nil, err
	}
	if err := loaded.Configure(config, overrides); err != nil {
		return nil, err
	}
	filter, err := suite.NewFilter(loaded, r.Args, r.Exclude)
	if err != nil {
		return nil, err
	}
	return &Selection{Suite: loaded, Filter: filter, Config: config, File: r.File}, nil
}

// load leaves in r.Args only those that are to be filters.
func (r *Request) load(ctx context.Context) (*suite.Suite, error) {
	options := suite.Options{BuildRoot: r.BuildRoot, Output: r.Output}
	if r.File != "" {
		return suite.Load(ctx, r.File, options)
	}
	if r.Interface != nil {
		return r.withoutSuite(exit.Usagef("--interface needs programs to run, as in: atfrun test --interface %s ./t_one", r.Interface))
	}
	file, err := suite.Find(".")
	switch {
	case err == nil:
		loaded, err := suite.Load(ctx, file, options)
		if err != nil {
			return nil, err
		}
		return loaded, addUnlisted(loaded, r.Args)
	case !errors.Is(err, suite.ErrNoSuite):
		return nil, err
	case len(r.Args) > 0 && isSuite(r.Args[0]):
		r.File, r.Args = r.Args[0], r.Args[1:]
		return suite.Load(ctx, r.File, options)
	case len(r.Args) > 0:
		return r.withoutSuite(fmt.Errorf("'%s' is neither a command nor a program, and there is %w", r.Args[0], err))
	}
	return nil, fmt.Errorf("%w; name one with -k, name the programs to run, or write one with \"atfrun init\"", err)
}

func isSuite(path string) bool {
	if name := filepath.Base(path); name == "Kyuafile" || name == "Atffile" {
		return true
	}
	_, err := suite.Find(path)
	return err == nil
}

// withoutSuite makes a suite of the programs among the arguments, or returns
// ifNone. A path that does not exist is a program too, and will show as broken.
func (r *Request) withoutSuite(ifNone error) (*suite.Suite, error) {
	var paths []string
	if len(r.Args) > 0 && !slices.ContainsFunc(r.Args, func(arg string) bool { return !isFile(arg) }) {
		// There is nothing to filter, and a colon in a path then needs no escape.
		paths, r.Args = r.Args, nil
	}
	for _, arg := range r.Args {
		program, _ := suite.SplitPattern(arg)
		matches, _ := filepath.Glob(program) // no shell on Windows does it for us
		switch {
		case isFile(program):
			paths = append(paths, program)
		case len(matches) > 0:
			paths = append(paths, slices.DeleteFunc(matches, func(match string) bool { return !isFile(match) })...)
		case isPath(program):
			paths = append(paths, program)
		}
	}
	if len(paths) == 0 {
		return nil, ifNone
	}
	return suite.FromPrograms(paths, r.Interface)
}

// addUnlisted adds the files that args name by path and that s does not list.
func addUnlisted(s *suite.Suite, args []string) error {
	var paths []string
	for _, arg := range args {
		if program, _ := suite.SplitPattern(arg); isPath(program) && isFile(program) {
			paths = append(paths, program)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	listed, err := suite.NewFilter(s, paths, nil)
	if err != nil {
		return err
	}
	for _, program := range s.Programs {
		listed.Match(model.CaseID{Program: program.ID, Name: model.MainCase})
	}
	var unlisted []string
	for _, unmatched := range listed.Unmatched() {
		unlisted = append(unlisted, unmatched.Pattern)
	}
	extra, err := suite.FromPrograms(unlisted, nil)
	if err != nil {
		return err
	}
	for _, program := range extra.Programs {
		if !isPath(program.ID) {
			program.ID = "./" + program.ID // so that its cases' IDs name it again
		}
	}
	s.Programs = append(s.Programs, extra.Programs...)
	return nil
}

// isPath reports whether name is spelt as a shell needs a program to be.
func isPath(name string) bool {
	slashed := filepath.ToSlash(name)
	return filepath.IsAbs(name) || strings.HasPrefix(slashed, "./") || strings.HasPrefix(slashed, "../")
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		info, err = os.Stat(path + ".exe")
	}
	return err == nil && !info.IsDir()
}

// configure loads the configuration and applies the assignments that are to its
// keys. It returns the others, which are variables for every program.
func configure(ctx context.Context, file string, assignments []string) (*suite.Config, map[string]string, error) {
	config, err := suite.LoadConfig(ctx, file)
	if err != nil {
		return nil, nil, err
	}
	overrides := make(map[string]string)
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		switch {
		case !found || name == "":
			return nil, nil, exit.Usagef("-v '%s': want NAME=VALUE", cmp.Or(name, "="))
		case !isConfigKey(name):
			overrides[name] = value
		default:
			if err := config.Set(name, value); err != nil {
				return nil, nil, exit.Usagef("-v %s: %w", name, err)
			}
		}
	}
	return config, overrides, nil
}

func isConfigKey(name string) bool {
	switch top, _, _ := strings.Cut(name, "."); top {
	case "test_suites", "strategy":
		return true
	}
	return slices.Contains([]string{"architecture", "platform", "parallelism", "unprivileged_user", "execenvs"}, name)
}
