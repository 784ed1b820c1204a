package project

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/atfrun/atfrun/atf/internal/suggest"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
	"github.com/atfrun/atfrun/internal/setting"
)

// A reader turns a tree into a File. It goes on after a mistake, and keeps the first.
type reader struct {
	Schema
	file *File
	err  error
}

// The keys that are not settings.
var (
	topKeys     = []string{"cases", "fixture", "profile"}
	casesKeys   = []string{"match", "exclusive", "env", "dir", "locks", "needs"}
	fixtureKeys = []string{"command", "ready", "env", "dir", "timeout", "grace"}
)

func (r *reader) fail(v *value, message string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.file.Path, v.line, message)
	}
}

// failIf reports err, if there is one, as the fault of a value. It keeps only the
// words, since a mistake in the file is no misuse of the command line.
func (r *reader) failIf(v *value, err error) {
	if err != nil {
		r.fail(v, v.key+": "+err.Error())
	}
}

// is reports whether v has one of the kinds, and otherwise says what is wanted.
func (r *reader) is(v *value, want string, kinds ...kind) bool {
	if !slices.Contains(kinds, v.kind) {
		r.fail(v, fmt.Sprintf("%s: want %s, not %s", v.key, want, v.kind))
		return false
	}
	if strings.Contains(v.text, "\x00") {
		r.fail(v, v.key+": no argument, name or path can hold a NUL")
	}
	return true
}

func (r *reader) readTop(root *value) {
	r.file.top = r.readSections(root, topKeys)
	for _, profile := range r.namedTables(root.byKey["profile"]) {
		r.file.profiles[profile.key] = r.readSections(profile, []string{"cases"})
	}
	for _, fixture := range r.namedTables(root.byKey["fixture"]) {
		r.file.Fixtures = append(r.file.Fixtures, r.readFixture(fixture))
	}
}

// namedTables returns the tables [KEY.NAME], where v is that of KEY or nil.
func (r *reader) namedTables(v *value) []*value {
	if v == nil || !r.is(v, "tables such as ["+v.key+".NAME]", kindTable) {
		return nil
	}
	for _, table := range v.items {
		if table.kind != kindTable || table.key == "" {
			r.fail(table, fmt.Sprintf("a %s needs a name and a table of its own, as in [%[1]s.NAME]", v.key))
			return nil
		}
	}
	return v.items
}

// readSections reads the top of the file or a profile, and then its [[cases]].
func (r *reader) readSections(table *value, ownKeys []string) []*Section {
	sections := []*Section{{Settings: map[string][]Word{}}}
	for _, v := range table.items {
		if !slices.Contains(ownKeys, v.key) {
			r.readSetting(sections[0], v, ownKeys, false)
		}
	}
	if list := table.byKey["cases"]; list != nil && r.is(list, "[[cases]], with two pairs of brackets", kindList) {
		for _, v := range list.items {
			if r.is(v, "a table", kindTable) {
				sections = append(sections, r.readCases(v))
			}
		}
	}
	return sections
}

func (r *reader) readCases(table *value) *Section {
	s := &Section{Settings: map[string][]Word{}}
	for _, v := range table.items {
		switch v.key {
		case "match":
			s.Match = r.filters(v)
		case "exclusive":
			if r.is(v, "true or false", kindBool) {
				s.Exclusive = new(v.text == "true")
			}
		case "env":
			s.Env = r.environment(v)
		case "dir":
			s.Dir = r.directory(v)
		case "locks":
			s.Locks = texts(r.strings(v))
		case "needs":
			for _, name := range r.strings(v) {
				s.Needs, r.file.needs = append(s.Needs, name.text), append(r.file.needs, Word{name.text, name.line})
			}
		default:
			r.readSetting(s, v, casesKeys, true)
		}
	}
	if len(s.Match) == 0 {
		r.fail(table, `[[cases]] needs a filter, such as match = "net/*:*ipv6*"`)
	}
	return s
}

func (r *reader) readFixture(table *value) model.Fixture {
	fixture := model.Fixture{Name: table.key, Dir: r.file.Dir}
	for _, v := range table.items {
		switch v.key {
		case "command":
			fixture.Command = r.command(v)
		case "ready":
			fixture.Ready = r.command(v)
		case "env":
			fixture.Env = r.environment(v)
		case "dir":
			fixture.Dir = r.directory(v)
		case "timeout":
			fixture.Timeout = r.duration(v)
		case "grace":
			fixture.Grace = r.duration(v)
		default:
			r.fail(v, fmt.Sprintf("unknown key %.80q in [fixture.%s]%s", v.key, table.key, hintOrList(v.key, fixtureKeys)))
		}
	}
	if fixture.Command == nil {
		r.fail(table, fmt.Sprintf(`[fixture.%s] needs a command, such as command = ["./server", "--port", "8080"]`, table.key))
	}
	return fixture
}

func (r *reader) readSetting(s *Section, v *value, ownKeys []string, forCases bool) {
	if r.err != nil {
		return // only the first error is kept, and a suggestion is slow to find
	}
	index := slices.IndexFunc(r.Fields, func(f setting.Field) bool { return f.Key() == v.key && v.key != "" })
	if index < 0 {
		r.fail(v, r.describeUnknown(v.key, ownKeys, forCases))
		return
	}
	field := r.Fields[index]
	if forCases && field.Tag.Get("file") != "case" {
		r.fail(v, v.key+" is for the whole run, not for some cases; move it above the first [table], or into a profile")
		return
	}
	values := []*value{v}
	if field.Type.Kind() == reflect.Slice {
		values = r.strings(v)
	} else if want, kinds := kindsOf(field); !r.is(v, want, kinds...) {
		return
	}
	s.Settings[v.key] = nil
	for _, each := range values {
		text := r.locate(field, each.text)
		r.failIf(each, r.Check(v.key, text, forCases))
		s.Settings[v.key] = append(s.Settings[v.key], Word{text, each.line})
	}
	for _, other := range r.Fields {
		if _, both := s.Settings[other.Key()]; both && field.Excludes(other) {
			r.fail(v, fmt.Sprintf("%s and %s can't be used together", other.Key(), v.key))
		}
	}
}

func (r *reader) describeUnknown(key string, ownKeys []string, forCases bool) string {
	switch {
	case slices.Contains(casesKeys, key):
		return key + ` belongs in [[cases]]; for every case, give that match = "**"`
	case slices.Contains(topKeys, key):
		return key + " belongs at the top of the file"
	}
	known := slices.Clone(ownKeys)
	for _, field := range r.Fields {
		if field.Key() != "" && (!forCases || field.Tag.Get("file") == "case") {
			known = append(known, field.Key())
		}
	}
	return fmt.Sprintf("unknown key %.80q%s", key, cmp.Or(suggest.Hint(key, known), `; the settings are the long flags in "atfrun help test"`))
}

const wantDuration = `seconds, or a string such as "10m"`

// kindsOf returns the types that a setting's value may have, in words and as such.
func kindsOf(field setting.Field) (string, []kind) {
	switch field.TextType() {
	case reflect.TypeFor[*setting.Duration]():
		return wantDuration, []kind{kindInteger, kindFloat, kindString}
	case reflect.TypeFor[*setting.Size]():
		return `bytes, or a string such as "2G"`, []kind{kindInteger, kindString}
	case reflect.TypeFor[*setting.Jobs]():
		return `a whole number, or "auto"`, []kind{kindInteger, kindString}
	case reflect.TypeFor[*setting.Count](), reflect.TypeFor[*uint64](), reflect.TypeFor[*int]():
		return "a whole number", []kind{kindInteger}
	case reflect.TypeFor[*float64]():
		return "a number", []kind{kindInteger, kindFloat}
	case reflect.TypeFor[*bool]():
		return "true or false", []kind{kindBool}
	}
	return "a string", []kind{kindString}
}

// locate turns a path from the file's directory into one from the current directory.
func (r *reader) locate(field setting.Field, text string) string {
	switch field.Tag.Get("placeholder") {
	case "FILE", "DIR":
		if text != "" && text != "-" && (text != "none" || field.Key() != "config") {
			return under(filepath.Dir(r.file.Path), text)
		}
	case "COMMAND":
		words, err := setting.Words(text)
		if err == nil && strings.Contains(filepath.ToSlash(words[0]), "/") && words[0][0] != '{' {
			words[0] = under(r.file.Dir, words[0])
			return setting.JoinWords(words)
		}
	}
	return text
}

func under(dir, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(filepath.ToSlash(path), "/") {
		return path
	}
	return filepath.Join(dir, path)
}

func (r *reader) directory(v *value) string {
	r.is(v, "a string", kindString)
	return under(r.file.Dir, v.text)
}

func (r *reader) duration(v *value) *time.Duration {
	var d setting.Duration
	if r.is(v, wantDuration, kindInteger, kindFloat, kindString) {
		r.failIf(v, d.UnmarshalText([]byte(v.text)))
	}
	return new(d.Get())
}

// strings returns the items of a list of strings.
func (r *reader) strings(v *value) []*value {
	example := `["one", "two"]`
	if v.kind == kindString && len(v.text) < 80 {
		words := []string{v.text}
		if split, err := setting.Words(v.text); err == nil && slices.Contains([]string{"command", "ready", "args"}, v.key) {
			words = split
		}
		for i := range words {
			words[i] = strconv.Quote(words[i])
		}
		example = "[" + strings.Join(words, ", ") + "]"
	}
	if !r.is(v, "a list, such as "+example, kindList) {
		return nil
	}
	for _, item := range v.items {
		r.is(item, "strings in the list", kindString)
	}
	return v.items
}

func texts(values []*value) []string {
	var all []string
	for _, v := range values {
		all = append(all, v.text)
	}
	return all
}

func (r *reader) command(v *value) []string {
	words := texts(r.strings(v))
	if len(words) == 0 || words[0] == "" {
		r.fail(v, v.key+": the command is empty")
	}
	return words
}

func (r *reader) filters(v *value) (filters []Word) {
	values := []*value{v}
	if v.kind == kindList {
		values = v.items
	}
	for _, each := range values {
		if r.is(each, "a filter in quotes, or a list of them", kindString) {
			_, err := suite.NewFilter(nil, []string{each.text}, nil)
			r.failIf(each, err)
			filters = append(filters, Word{each.text, each.line})
		}
	}
	return filters
}

func (r *reader) environment(v *value) (entries []string) {
	if !r.is(v, `a table, such as { NAME = "value" }`, kindTable) {
		return nil
	}
	for _, variable := range v.items {
		if variable.key == "" || strings.ContainsAny(variable.key, "=\x00") {
			r.fail(variable, fmt.Sprintf("env: %.80q cannot be the name of a variable", variable.key))
		}
		r.is(variable, "a string in quotes", kindString)
		entries = append(entries, variable.key+"="+variable.text)
	}
	return entries
}
