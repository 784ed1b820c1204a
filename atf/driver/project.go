package driver

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// projectSettings puts the settings that were given on top of those of a project file.
type projectSettings struct {
	file *project.File
	// sections are those of the file and of the chosen profile, in rising priority.
	sections []*project.Section
	given    Settings
}

// readProject returns nil if there is no project file.
func readProject(given Settings) (*projectSettings, error) {
	path := given.Project
	if path == "" {
		path = findProject(given)
	}
	if path == "" || path == "none" {
		if given.Profile != "" {
			return nil, fmt.Errorf("--profile %s: there is no %s at the top of the suite", given.Profile, project.Name)
		}
		return nil, nil
	}
	file, err := project.Read(path, project.Schema{Fields: setting.WithFrontEnd(&Settings{}, &setting.FrontEnd{}), Check: checkKey})
	if err != nil {
		return nil, err
	}
	sections, err := file.Sections(given.Profile)
	return &projectSettings{file: file, sections: sections, given: given}, err
}

// findProject returns the path of the suite's project file, or "".
func findProject(s Settings) string {
	top := s.Kyuafile
	if top == "" && s.Interface == nil && len(s.Filters) > 0 && !isSuite(".") && isSuite(s.Filters[0]) {
		top = s.Filters[0]
	}
	if info, err := os.Stat(top); err != nil || !info.IsDir() {
		top = filepath.Dir(top)
	}
	return existing(filepath.Join(top, project.Name))
}

// existing returns path if there is such a file, or a dangling link that ought to be reported.
func existing(path string) string {
	if _, err := os.Lstat(path); err != nil {
		return ""
	}
	return path
}

// checkKey finds the faults of a value that do not depend on the machine.
func checkKey(key, text string, forCases bool) error {
	var s Settings
	for _, field := range setting.WithFrontEnd(&s, &setting.FrontEnd{}) {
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
	_, err := suite.NewFilter(nil, nil, s.Exclude)
	return cmp.Or(err, s.check())
}

// forRun returns the sections that are for every case.
func (p *projectSettings) forRun() []*project.Section {
	return slices.DeleteFunc(slices.Clone(p.sections), func(s *project.Section) bool { return s.Match != nil })
}

// settings returns those of the run.
func (p *projectSettings) settings() Settings {
	s, sections := p.given, p.forRun()
	for field := range setting.Fields(&s) {
		p.resolve(field, sections)
	}
	if p.given.Seed == nil && !setting.Or(s.Shuffle, true) {
		s.Seed = nil // or --shuffle=false could not undo a file's seed
	}
	return s
}

// frontEnd returns [Source.FrontEnd].
func (p *projectSettings) frontEnd() map[string][]string {
	all, sections := map[string][]string{}, p.forRun()
	for field := range setting.Fields(&setting.FrontEnd{}) {
		if texts := p.texts(field, sections); len(texts) > 0 {
			all[field.Key()] = texts
		}
	}
	return all
}

// resolve sets a field of a Settings to what was given, and otherwise to what the sections
// say. The given items of a list come after theirs.
func (p *projectSettings) resolve(field setting.Field, sections []*project.Section) {
	given := p.givenValue(field)
	field.Value.SetZero()
	for _, text := range p.texts(field, sections) {
		_ = field.Set(text) // it was tried when the file was read
	}
	if given.Kind() == reflect.Slice {
		field.Value.Set(reflect.AppendSlice(field.Value, given))
	} else if !given.IsZero() {
		field.Value.Set(given)
	}
}

func (p *projectSettings) givenValue(field setting.Field) reflect.Value {
	return reflect.ValueOf(p.given).FieldByIndex(field.Index)
}

// texts returns the values that the sections give a setting. Lists add up, and an empty one
// drops what came before it.
func (p *projectSettings) texts(field setting.Field, sections []*project.Section) (texts []string) {
	if !field.IsFlagOf(p.given.For.String()) || p.isOutranked(field) {
		return nil
	}
	var rivals []string
	for other := range setting.Fields(&p.given) {
		if field.Excludes(other) {
			if rivals = append(rivals, other.Key()); !other.Value.IsZero() {
				return nil
			}
		}
	}
	for _, section := range sections {
		own, has := section.Settings[field.Key()]
		hasRival := slices.ContainsFunc(rivals, func(key string) bool { return section.Settings[key] != nil })
		if hasRival || has && (len(own) == 0 || field.Type.Kind() != reflect.Slice) {
			texts = nil
		}
		texts = append(texts, own...)
	}
	return texts
}

// isOutranked reports whether the environment or -v says what the file's key would.
func (p *projectSettings) isOutranked(field setting.Field) bool {
	key := field.Tag.Get("config")
	return os.Getenv(field.Tag.Get("environ")) != "" || key != "" && slices.ContainsFunc(p.given.Variables, func(assignment string) bool {
		return strings.HasPrefix(assignment, key+"=")
	})
}

// rerunCommand returns the command that runs a case again. That reads the project file
// itself, so it has only the settings that were given.
func (s *Source) rerunCommand(command []string, hideSecrets bool) []string {
	settings, p := s.Settings, s.project
	if p == nil || len(command) == 0 {
		return settings.rerunCommand(command, hideSecrets)
	}
	sections := p.forRun()
	for field := range setting.Fields(&settings) {
		if len(p.texts(field, sections)) > 0 {
			field.Value.Set(p.givenValue(field))
		}
	}
	argv := settings.rerunCommand(command, hideSecrets)
	// With these two keys it would not get as far as the case.
	if slices.ContainsFunc(sections, func(s *project.Section) bool { return s.Settings["shard"] != nil }) {
		argv = append(argv, "--shard", "1/1")
	}
	if s.FrontEnd["results"] != nil {
		argv = append(argv, "--results=")
	}
	return argv
}
