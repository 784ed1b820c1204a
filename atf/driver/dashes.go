package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/internal/shebang"
)

// loadWithDashes is load for settings that have words after "--". The words are usually
// arguments for the programs. But "--" also lets a filter start with a dash, so they are taken
// for filters if each of them names something to run, or nearly does.
func loadWithDashes(ctx context.Context, settings Settings, output io.Writer) (Source, error) {
	words := settings.CommandLine.AfterDashes
	asArgs, asFilters := settings, settings
	asArgs.Args, asFilters.Filters = slices.Concat(settings.Args, words), slices.Concat(settings.Filters, words)

	source, err := load(ctx, asArgs, output)
	if _, lacksPrograms := errors.AsType[setting.Error](err); lacksPrograms || errors.Is(err, suite.ErrNoSuite) {
		if source, again := load(ctx, asFilters, output); !errors.Is(again, suite.ErrNoSuite) {
			return source, again
		}
	}
	if err != nil {
		return source, err
	}
	unknown := slices.DeleteFunc(slices.Clone(words), source.isFilter)
	// A misspelt filter must not turn into a green run of the whole suite.
	areFilters := len(unknown) == 0 || len(settings.Filters) == 0 && !slices.ContainsFunc(unknown, func(word string) bool { return !source.isNearlyFilter(word) })
	switch {
	case !areFilters:
		if startsWithFlag := strings.HasPrefix(words[0], "-") && unknown[0] == words[0]; !startsWithFlag {
			source.warn("'%s' after -- names no program, so the words there are arguments and not filters; to mean that, use --args", unknown[0])
		}
		return source, nil
	case source.Settings.Kyuafile == "": // the words may bring in programs
		if source, err = load(ctx, asFilters, io.Discard); err != nil {
			return source, err
		}
	default: // the suite's file is not read again, since it may be a pipe
		source.Settings.Filters = slices.Concat(source.Settings.Filters, words)
		source.Settings.Args = source.Settings.Args[:len(source.Settings.Args)-len(words)]
		if source.project != nil {
			source.project.given = asFilters
		}
	}
	if len(unknown) > 0 {
		source.warn("'%s' after -- is taken for a misspelt filter; if it is an argument, write --args=%[1]s", unknown[0])
	}
	return source, nil
}

func (s *Source) warn(format, word string) {
	s.Suite.Warnings = append(s.Suite.Warnings, fmt.Sprintf(format, word))
}

// isNearlyFilter reports whether word is close to the name of a program or a directory of the
// suite. A word that starts with a dash never is.
func (s *Source) isNearlyFilter(word string) bool {
	filter, err := suite.NewFilter(s.Suite, []string{word}, nil)
	if err != nil || word[0] == '-' {
		return false
	}
	filter.Programs(s.Suite.Programs) // its suggestions come from those that it has seen
	return slices.ContainsFunc(filter.Unmatched(), func(u suite.Unmatched) bool { return len(u.Suggestions) > 0 })
}

// isFilter reports whether word, as a filter, selects a program of the suite or brings one in.
func (s *Source) isFilter(word string) bool {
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
