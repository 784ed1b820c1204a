package driver

import (
	"reflect"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/internal/setting"
)

// rerunCommand returns the command that runs a case again. That command reads the project
// file itself, so it has only the settings that were given.
func (s *Source) rerunCommand(command []string, hideSecrets bool) []string {
	settings, p := s.Settings, s.project
	if p == nil || len(command) == 0 {
		return settings.rerunCommand(command, hideSecrets)
	}
	sections := p.runWideSections()
	for field := range setting.Fields(&settings) {
		if len(p.words(field, sections)) > 0 {
			field.Value.Set(p.givenValue(field))
		}
	}
	argv := settings.rerunCommand(command, hideSecrets)
	// With the file's values for these keys, the command might never run the case.
	overruled := map[string]string{"shard": "1/1", "results": "", "rerun-failed": "false"}
	for _, field := range fieldsOf(&p.given) {
		_, isInArgv := field.Tag.Lookup("rerun")
		if isInArgv || !slices.ContainsFunc(p.sections, func(s *project.Section) bool { return s.Settings[field.Key()] != nil }) {
			continue
		}
		if text, found := overruled[field.Key()]; found {
			argv = append(argv, field.Args(text)...)
		} else if given := field.Texts(); len(given) > 0 && field.Type.Kind() != reflect.Slice {
			argv = append(argv, field.Args(given[0])...) // or else the file's value would be back
		}
	}
	return argv
}

// rerunCommand returns command with the given settings that bear on a verdict.
// If hideSecrets is set, a variable keeps only its name.
func (s *Settings) rerunCommand(command []string, hideSecrets bool) []string {
	if len(command) == 0 {
		return nil
	}
	argv := slices.Clone(command)
	for field := range setting.Fields(s) {
		kind, inRerun := field.Tag.Lookup("rerun")
		if !inRerun {
			continue
		}
		for _, text := range field.Texts() {
			if name, _, _ := strings.Cut(text, "="); hideSecrets && kind == "secret" {
				text = name + "=..."
			}
			argv = append(argv, field.Args(text)...)
		}
	}
	return argv
}
