package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite/internal/luafile"
)

const (
	maxPrograms = 1_000_000
	// maxGlobs bounds the work of one Atffile, since each glob reads every name.
	maxGlobs = 1000
)

type atffile struct {
	suite     string
	variables map[string]string
	entries   []atffileEntry
}

type atffileEntry struct {
	line int
	name string
	// glob is set for a tp-glob.
	glob *regexp.Regexp
}

func parseAtffile(file, text string) (*atffile, error) {
	a := &atffile{variables: map[string]string{}}
	hasSuite, globs := false, 0
	err := parseATF(file, text, "application/X-atf-atffile", func(line int, s statement) error {
		switch {
		case s.shape == "w:w=w" && s.words[0] == "conf":
			a.variables[s.words[1]] = s.words[2]
		case s.shape == "w:w=w" && s.words[0] == "prop":
			if s.words[1] == "test-suite" {
				a.suite, hasSuite = s.words[2], true
			}
		case s.shape == "w:w" && s.words[0] == "tp":
			if name := s.words[1]; name == "" || name == "." || name == ".." || strings.Contains(filepath.ToSlash(name), "/") {
				return fmt.Errorf("tp %q: want the name of a program or directory beside this file", name)
			}
			a.entries = append(a.entries, atffileEntry{line: line, name: s.words[1]})
		case s.shape == "w:w" && s.words[0] == "tp-glob":
			if globs++; globs > maxGlobs {
				return fmt.Errorf("more than %d tp-glob lines", maxGlobs)
			}
			glob, err := compileAtfGlob(s.words[1])
			a.entries = append(a.entries, atffileEntry{line: line, glob: glob})
			return err
		default:
			return errors.New(`want "tp: NAME", "tp-glob: PATTERN", "conf: NAME = VALUE" or "prop: NAME = VALUE", ` +
				`with double quotes around anything that has a blank, ":", "=" or "#"`)
		}
		return nil
	})
	if err == nil && !hasSuite {
		err = fmt.Errorf(`%s:1: the test-suite property is missing; add the line: prop: test-suite = "NAME"`, file)
	}
	return a, err
}

// compileAtfGlob follows atf-run, which treats all but "*" and "?" as a regular expression.
func compileAtfGlob(pattern string) (*regexp.Regexp, error) {
	expression := strings.NewReplacer("*", ".*", "?", ".").Replace(pattern)
	glob, err := regexp.Compile("^(?s:" + expression + ")$")
	if err != nil {
		return nil, fmt.Errorf("tp-glob %.100q is not a valid pattern", pattern)
	}
	return glob, nil
}

type atffileLoader struct {
	*Suite
	// loading holds the identity of each file being loaded. visits counts how often each was reached.
	loading []string
	visits  map[string]int
}

func (s *Suite) loadAtffile(ctx context.Context, file, text string, entries []string) error {
	l := &atffileLoader{Suite: s, visits: map[string]int{}}
	return l.load(ctx, file, text, "", entries)
}

// load adds the programs of one Atffile, whose directory has the given ID.
func (l *atffileLoader) load(ctx context.Context, file, text, dirID string, replacements []string) error {
	a, err := parseAtffile(file, text)
	if err != nil {
		return err
	}
	if len(replacements) > 0 {
		a.entries = nil
		for _, name := range replacements {
			a.entries = append(a.entries, atffileEntry{name: l.entryID(name)})
		}
	} else {
		l.loading = append(l.loading, luafile.Identity(file))
		defer func() { l.loading = l.loading[:len(l.loading)-1] }()
	}
	if err := l.expandGlobs(a, dirID); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}

	dir, _ := filepath.Split(file)
	for _, entry := range a.entries {
		id, where := path.Join(dirID, entry.name), strings.TrimSuffix(fmt.Sprintf("%s:%d", file, entry.line), ":0")
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case isDir(dir + entry.name):
			if err := l.descend(ctx, where, filepath.Join(dir+entry.name, atffileName), id); err != nil {
				return err
			}
		case len(l.Programs) >= maxPrograms:
			return fmt.Errorf("%s: more than %d test programs", where, maxPrograms)
		default:
			l.Programs = append(l.Programs, &model.Program{
				ID: id, Path: l.locate(id), Suite: a.suite, Dialect: model.ATFRun, Variables: a.variables,
			})
		}
	}
	return nil
}

// entryID returns the path from the top of the suite of an argument to atf-run.
func (l *atffileLoader) entryID(name string) string {
	if id, ok := idBelow(l.Root, name); ok {
		return id
	}
	if relative, err := filepath.Rel(l.Root, name); err == nil {
		name = relative
	}
	return filepath.ToSlash(name)
}

func (l *atffileLoader) descend(ctx context.Context, where, file, dirID string) error {
	identity := luafile.Identity(file)
	l.visits[identity]++
	switch {
	case slices.Contains(l.loading, identity):
		return fmt.Errorf("%s: cycle: %s is already being loaded", where, file)
	case len(l.loading) >= luafile.MaxDepth:
		return fmt.Errorf("%s: directories are nested more than %d deep", where, luafile.MaxDepth)
	case l.visits[identity] > luafile.MaxRepeats:
		return fmt.Errorf("%s: %s is reached more than %d times", where, file, luafile.MaxRepeats)
	}
	text, err := textfile.ReadRegular(file)
	if err != nil {
		return fmt.Errorf("%s: a directory needs an Atffile of its own: %w", where, err)
	}
	return l.load(ctx, file, text, dirID, nil)
}

func (l *atffileLoader) expandGlobs(a *atffile, dirID string) error {
	if !slices.ContainsFunc(a.entries, func(entry atffileEntry) bool { return entry.glob != nil }) {
		return nil
	}
	names, err := runnableNames(join(l.buildRoot, dirID))
	if err != nil {
		return err
	}
	var expanded []atffileEntry
	for _, entry := range a.entries {
		if entry.glob == nil {
			expanded = append(expanded, entry)
			continue
		}
		for _, name := range names {
			if entry.glob.MatchString(name) {
				expanded = append(expanded, atffileEntry{line: entry.line, name: name})
			}
		}
		if len(expanded) > maxPrograms {
			return fmt.Errorf("more than %d test programs", maxPrograms)
		}
	}
	a.entries = expanded
	return nil
}

// runnableNames returns, sorted, the entries of dir that a glob can match.
func runnableNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if name == atffileName || strings.HasPrefix(name, ".") {
			continue
		}
		if info, err := os.Stat(path); err == nil && runnable(path, info) {
			names = append(names, name)
		}
	}
	return names, err
}
