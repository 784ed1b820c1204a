package driver

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/internal/shebang"
)

// loadWithDashes is load for settings that have words after "--". They are arguments for
// the programs unless each names something to run: "--" also lets a filter start with a dash.
func loadWithDashes(ctx context.Context, settings Settings, output io.Writer) (Source, error) {
	words := settings.AfterDashes
	settings.AfterDashes = nil
	asArgs, asFilters := settings, settings
	asArgs.Args, asFilters.Filters = slices.Concat(settings.Args, words), slices.Concat(settings.Filters, words)

	source, err := load(ctx, asArgs, output)
	if _, lacksPrograms := errors.AsType[setting.Error](err); lacksPrograms || errors.Is(err, suite.ErrNoSuite) {
		if source, again := load(ctx, asFilters, output); !errors.Is(again, suite.ErrNoSuite) {
			return source, again
		}
	}
	if err != nil || slices.ContainsFunc(words, func(word string) bool { return !source.names(word) }) {
		return source, err
	}
	if source.Settings.Kyuafile == "" { // the words may bring in programs
		return load(ctx, asFilters, io.Discard)
	}
	// The suite's file is not read again, since it may be a pipe.
	source.Settings.Filters = slices.Concat(source.Settings.Filters, words)
	source.Settings.Args = source.Settings.Args[:len(source.Settings.Args)-len(words)]
	if source.project != nil {
		source.project.given = asFilters
	}
	return source, nil
}

// names reports whether word, as a filter, selects a program of the suite or brings one in.
func (s *Source) names(word string) bool {
	filter, err := suite.NewFilter(s.Suite, []string{word}, nil)
	if err == nil && slices.ContainsFunc(s.Suite.Programs, func(p *model.Program) bool {
		return filter.Match(model.CaseID{Program: p.ID, Name: model.ListingCase})
	}) {
		return true
	}
	program, _ := suite.SplitPattern(word)
	if s.Settings.Kyuafile != "" || !isPath(program) && s.Settings.Interface == nil && isSuite(".") {
		return false
	}
	matches, _ := filepath.Glob(program)
	return slices.ContainsFunc(append(matches, program, word), func(path string) bool {
		path, _ = filepath.Abs(path)
		_, err := exec.LookPath(path)
		line, _ := shebang.Read(path) // Windows knows a script by this alone
		return err == nil || line.Script
	})
}
