package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
	"github.com/atfrun/atfrun/killtree"
)

// projectSettings puts the settings that were given on top of those of a project file.
type projectSettings struct {
	file *project.File
	// sections are those of the file and of the chosen profile, in rising priority.
	sections []*project.Section
	given    Settings
	// isSuiteChosen says that the file was found through a suite, so its key kyuafile is ignored.
	isSuiteChosen bool
}

// readProject returns nil if there is no project file.
func readProject(given Settings) (*projectSettings, error) {
	file, err := projectFile(given)
	switch {
	case err != nil:
		return nil, err
	case file == nil && given.Profile != "":
		return nil, fmt.Errorf("--profile %s: there is no %s at the top of the suite", given.Profile, project.Name)
	case file == nil:
		return nil, nil
	}
	sections, err := file.Sections(given.Profile)
	isSuiteChosen := given.namedSuite() != "" || given.Project == "" && file.Path != project.Name
	p := &projectSettings{file: file, sections: sections, given: given, isSuiteChosen: isSuiteChosen}
	return p, cmp.Or(err, p.checkOnThisMachine())
}

func projectFile(given Settings) (*project.File, error) {
	if given.Project == "none" {
		return nil, nil
	}
	read := func(path string) (*project.File, error) {
		return project.Read(path, project.Schema{Fields: fieldsOf(&Settings{}), Check: checkKey})
	}
	named := given.namedSuite()
	if path := cmp.Or(given.Project, findProject(named)); path != "" {
		return read(path)
	}
	if named == "" || projectIn(".") == "" {
		return nil, nil
	}
	// The file in the current directory still applies if its key kyuafile names the same suite.
	file, err := read(project.Name)
	if err != nil || !slices.ContainsFunc(file.Values("kyuafile"), func(own string) bool { return isSameFile(dirOf(own), dirOf(named)) }) {
		return nil, err
	}
	return file, nil
}

// fieldsOf returns the settings of s, and then those of its front end.
func fieldsOf(s *Settings) []setting.Field { return setting.WithFrontEnd(s, &s.CommandLine.FrontEnd) }

// checkKey finds the faults of a value that do not depend on the machine.
func checkKey(key, text string, forCases bool) error {
	var s Settings
	for _, field := range fieldsOf(&s) {
		if field.Key() != key {
			continue
		}
		if field.Tag.Get("placeholder") == "COMMAND" && (text != "" || field.Type.Kind() == reflect.Slice) {
			if _, err := setting.Words(text); err != nil {
				return err
			}
		}
		if err := field.Set(text); err != nil {
			return err
		}
	}
	for _, assignment := range s.Variables {
		switch name, _, found := strings.Cut(assignment, "="); {
		case !found || name == "":
			return fmt.Errorf("want NAME=VALUE, not %.80q", assignment)
		case forCases && isConfigKey(name):
			return fmt.Errorf("%s is a key of kyua.conf, and cannot be set for some cases only", name)
		}
	}
	if err := s.check(); err != nil {
		// It starts with the flag, and the caller names the key.
		return errors.New(strings.TrimPrefix(err.Error(), "--"+key+" "))
	}
	_, err := suite.NewFilter(nil, nil, s.Exclude)
	return err
}

// checkOnThisMachine finds the faults that depend on the machine, in the values that this run takes.
func (p *projectSettings) checkOnThisMachine() error {
	for field := range setting.Fields(&p.given) {
		var words []project.Word
		if field.Value.IsZero() || field.Type.Kind() == reflect.Slice {
			words = p.words(field, p.runWideSections())
		}
		for _, section := range p.sections {
			if section.Match != nil && section.Settings[field.Key()] != nil {
				words = append(words, p.words(field, []*project.Section{section})...)
			}
		}
		for _, word := range words {
			var err error
			switch key := field.Key(); {
			case key == "expect-process":
				_, err = setting.ExpectedProcesses([]string{word.Text})
			case key == "strategy":
				strategy, _ := killtree.ParseStrategy(word.Text) // it was tried when the file was read
				_, err = strategy.Resolve()
			case key == "variable":
				_, _, err = configure(context.Background(), "none", []string{word.Text})
			case key == "kyuafile" || key == "build-root" || key == "config" && word.Text != "none":
				if _, statErr := os.Stat(word.Text); word.Text != "" && errors.Is(statErr, fs.ErrNotExist) {
					err = fmt.Errorf("%s: %s does not exist", key, word.Text)
				}
			}
			if err != nil { // not wrapped, since it is no misuse of the command line
				return fmt.Errorf("%s:%d: %s", p.file.Path, word.Line, strings.TrimPrefix(err.Error(), "--"))
			}
		}
	}
	return nil
}

// runWideSections returns the sections that are for every case.
func (p *projectSettings) runWideSections() []*project.Section {
	return slices.DeleteFunc(slices.Clone(p.sections), func(s *project.Section) bool { return s.Match != nil })
}

// settings returns the settings of the whole run.
func (p *projectSettings) settings() Settings {
	s, sections := p.given, p.runWideSections()
	for _, field := range fieldsOf(&s) {
		p.resolve(field, sections)
	}
	s.Exclude = p.given.Exclude // the matcher applies the file's, which are relative to its directory
	if p.given.Seed == nil && !setting.Or(s.Shuffle, true) {
		s.Seed = nil // or --shuffle=false could not undo a file's seed
	}
	return s
}

// exclusions returns the filters of the key exclude.
func (p *projectSettings) exclusions() []project.Word {
	field, _ := reflect.TypeFor[Settings]().FieldByName("Exclude")
	return p.words(setting.Field{StructField: field}, p.runWideSections())
}

// resolve sets a field of a Settings to what was given, and otherwise to what the sections
// say. The given items of a list come after theirs.
func (p *projectSettings) resolve(field setting.Field, sections []*project.Section) {
	given := p.givenValue(field)
	field.Value.SetZero()
	for _, word := range p.words(field, sections) {
		_ = field.Set(word.Text) // it was tried when the file was read
	}
	if given.Kind() == reflect.Slice {
		field.Value.Set(reflect.AppendSlice(field.Value, given))
	} else if !given.IsZero() {
		field.Value.Set(given)
	}
}

func (p *projectSettings) givenValue(field setting.Field) reflect.Value {
	if value := reflect.ValueOf(p.given).FieldByName(field.Name); value.IsValid() {
		return value
	}
	return reflect.ValueOf(p.given.CommandLine.FrontEnd).FieldByName(field.Name)
}

// words returns the values that the sections give a setting. Lists add up, and an empty one
// drops what came before it.
func (p *projectSettings) words(field setting.Field, sections []*project.Section) (words []project.Word) {
	if !field.IsFlagOf(p.given.CommandLine.Command.String()) || p.isOverridden(field) {
		return nil
	}
	var conflicting []string
	for other := range setting.Fields(&p.given) {
		if field.Excludes(other) {
			if conflicting = append(conflicting, other.Key()); !other.Value.IsZero() {
				return nil
			}
		}
	}
	for _, section := range sections {
		own, has := section.Settings[field.Key()]
		hasConflict := slices.ContainsFunc(conflicting, func(key string) bool { return section.Settings[key] != nil })
		if hasConflict || has && (len(own) == 0 || field.Type.Kind() != reflect.Slice) {
			words = nil
		}
		words = append(words, own...)
	}
	return words
}

// isOverridden reports whether a key of the file is overridden by something other than its
// own flag: the choice of suite, an environment variable, or -v with a key of kyua.conf.
func (p *projectSettings) isOverridden(field setting.Field) bool {
	if p.isSuiteChosen && field.Key() == "kyuafile" {
		return true
	}
	key := field.Tag.Get("config")
	return os.Getenv(field.Tag.Get("environ")) != "" || key != "" && slices.ContainsFunc(p.given.Variables, func(assignment string) bool {
		return strings.HasPrefix(assignment, key+"=")
	})
}

// restoreVariables lets "-v test_suites.SUITE.NAME=VALUE" outrank the file's NAME=VALUE,
// though among flags alone the variable for every program wins.
func (p *projectSettings) restoreVariables(program *model.Program) {
	for _, prefix := range []string{"test_suites." + program.Suite + ".", ""} {
		for _, assignment := range p.given.Variables {
			key, value, _ := strings.Cut(assignment, "=")
			if name, ok := strings.CutPrefix(key, prefix); ok && (prefix != "" || !isConfigKey(key)) {
				program.Variables[name] = value
			}
		}
	}
}
