package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// A Source is a suite, and the settings to run it with. [Load] makes one by
// atfrun's rules. A front end with rules of its own fills in the fields itself.
type Source struct {
	// Suite has been configured with Config.
	Suite  *suite.Suite
	Filter *suite.Filter
	Config *suite.Config
	// Settings govern the run. Those that say where the cases come from (Filters,
	// Exclude, Kyuafile, BuildRoot, Interface, Config and Variables) have had their
	// effect on the other fields, and [New] does not apply them again.
	Settings Settings

	// project is nil if there is no atfrun.toml.
	project *projectSettings
}

// Load reads the suite and the configuration that settings name, and the suite's
// atfrun.toml unless [Settings.Project] is "none". What a Kyuafile prints goes to output.
//
// A filter that names a file which the suite does not list also adds that file as
// a program, provided that it is spelt as a path or that there is no suite file.
// Nothing is added to a suite that [Settings.Kyuafile] names.
func Load(ctx context.Context, settings Settings, output io.Writer) (Source, error) {
	if err := settings.check(); err != nil {
		return Source{}, err
	}
	load := load
	if len(settings.CommandLine.AfterDashes) > 0 {
		load = loadWithDashes
	}
	source, err := load(ctx, settings, output)
	if err != nil {
		return Source{}, err
	}
	// These look at the command line alone, since one atfrun.toml may serve several kinds of suite.
	programs := source.Suite.Programs
	if settings.BuildConfig != "" && !slices.ContainsFunc(programs, func(p *model.Program) bool { return p.CTest != nil }) {
		return Source{}, setting.Errorf("--build-config (-C) is only for a CMake build; it does not change the directory")
	}
	if len(settings.GoFlags) > 0 && !slices.ContainsFunc(programs, func(p *model.Program) bool { return p.Package != nil }) {
		source.Suite.Warnings = append(source.Suite.Warnings, "--go-flag changes nothing, since no Go package is built")
	}
	if source.Filter, err = suite.NewFilter(source.Suite, source.Settings.Filters, source.Settings.Exclude); err != nil {
		return Source{}, err
	}
	return source, nil
}

// load makes all of a Source but its Filter.
func load(ctx context.Context, settings Settings, output io.Writer) (source Source, err error) {
	if source.project, err = readProject(settings); err != nil {
		return Source{}, err
	}
	if source.project != nil {
		settings = source.project.settings()
	}
	config, overrides, err := configure(ctx, settings.Config, settings.Variables)
	if err != nil {
		return Source{}, err
	}
	loaded, err := settings.loadSuite(ctx, suite.Options{BuildRoot: settings.BuildRoot, Output: output})
	if err != nil {
		return Source{}, err
	}
	if err := loaded.Configure(config, overrides); err != nil {
		return Source{}, err
	}
	loaded.Warnings = slices.Concat(config.Warnings, loaded.Warnings)
	source.Suite, source.Config, source.Settings = loaded, config, settings
	if source.project == nil {
		return source, nil
	}
	for _, program := range loaded.Programs {
		source.project.restoreVariables(program)
	}
	return source, source.project.file.CheckNeeds(loaded.Programs)
}

// loadSuite takes out of s.Filters what turns out to name the suite or its programs.
func (s *Settings) loadSuite(ctx context.Context, options suite.Options) (*suite.Suite, error) {
	if s.Kyuafile != "" {
		return s.loadNamed(ctx, options)
	}
	if s.Interface != nil {
		return s.suiteOfPrograms(setting.Errorf("--interface needs programs to run, as in: atfrun test --interface %s ./t_one", s.Interface))
	}
	file, err := suite.Find(".")
	switch {
	case err == nil:
		loaded, err := suite.Load(ctx, file, options)
		if err != nil {
			return nil, err
		}
		if _, err := s.addGoPackages(ctx, loaded); err != nil {
			return nil, err
		}
		return loaded, addUnlisted(loaded, s.Filters)
	case !errors.Is(err, suite.ErrNoSuite):
		return nil, err
	case s.namedSuite() != "":
		s.Kyuafile, s.Filters = s.Filters[0], s.Filters[1:]
		return s.loadNamed(ctx, options)
	case isCMakeBuild("."):
		return s.loadCMakeHere(ctx)
	case len(s.Filters) > 0:
		if loaded, err := s.suiteOfGoPackages(ctx); loaded != nil || err != nil {
			return loaded, err
		}
		return s.suiteOfPrograms(fmt.Errorf("'%s' is neither a command nor a program, and there is %w", s.Filters[0], err))
	case isInGoModule():
		return nil, fmt.Errorf("%w; to test the Go packages here, add ./... to the command", err)
	}
	return nil, fmt.Errorf("%w; name one with -k, name the programs to run, or write one with \"atfrun init\"", err)
}

func isSuite(path string) bool { return hasSuiteFile(path) || isCMakeBuild(path) }

func hasSuiteFile(path string) bool {
	if name := filepath.Base(path); name == "Kyuafile" || name == "Atffile" {
		return true
	}
	_, err := suite.Find(path)
	return err == nil
}

// suiteOfPrograms makes a suite of the programs among the arguments, or returns
// ifNone. A path that does not exist is a program too, and will show as broken.
func (s *Settings) suiteOfPrograms(ifNone error) (*suite.Suite, error) {
	var paths []string
	if len(s.Filters) > 0 && !slices.ContainsFunc(s.Filters, func(arg string) bool { return !isFile(arg) }) {
		// There is nothing to filter, and a colon in a path then needs no escape.
		paths, s.Filters = s.Filters, nil
	}
	for _, arg := range s.Filters {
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
	return suite.FromPrograms(paths, s.Interface)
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

// loadNamed loads the suite that s.Kyuafile names.
func (s *Settings) loadNamed(ctx context.Context, options suite.Options) (*suite.Suite, error) {
	if dir, ok := suite.FindCMake(s.Kyuafile); ok {
		return s.loadCMake(ctx, dir)
	}
	loaded, err := suite.Load(ctx, s.Kyuafile, options)
	if errors.Is(err, suite.ErrNoSuite) && isFile(filepath.Join(s.Kyuafile, cmakeCache)) {
		err = fmt.Errorf("%s is a CMake build with no tests; does its top CMakeLists.txt call enable_testing()?", s.Kyuafile)
	}
	return loaded, err
}
