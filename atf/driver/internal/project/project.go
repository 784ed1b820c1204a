// Package project reads atfrun.toml. It checks all of the file, and every error
// starts with the file's name and a line.
package project

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/atfrun/atfrun/atf/internal/suggest"
	"github.com/atfrun/atfrun/atf/internal/textfile"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/internal/setting"
)

// Name is the name of the file.
const Name = "atfrun.toml"

// maxSize has room for thousands of tables. It bounds the time of the library's search
// for duplicates, which grows with the square of a table's keys.
const maxSize = 256 << 10

// A File is what an atfrun.toml says.
type File struct {
	// Path is as it was given, and Dir is the absolute directory.
	Path, Dir string
	Fixtures  []model.Fixture

	top      []*Section
	profiles map[string][]*Section
	// needs holds each mention of a fixture, in the order of the file.
	needs []Word
}

// A Section is the keys of the file's top, of a profile, or of one [[cases]].
type Section struct {
	// Settings holds the values of each key, as a command line would have them.
	Settings map[string][]Word

	// The rest is only for [[cases]], which always has a Match.
	Match     []Word
	Exclusive *bool
	// Env holds NAME=VALUE entries, and Dir is absolute.
	Env          []string
	Dir          string
	Locks, Needs []string
}

// A Word is a string, and the line that it is on.
type Word struct {
	Text string
	Line int
}

// A Schema says which settings there are.
type Schema struct {
	Fields []setting.Field
	// Check says what is wrong with one value of a key, in [[cases]] or outside.
	Check func(key, text string, forCases bool) error
}

// Read reads the file at path.
func Read(path string, schema Schema) (*File, error) {
	text, err := textfile.ReadRegular(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, schema)
}

// Parse reads the text of the file at path.
func Parse(path, text string, schema Schema) (*File, error) {
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", path, maxSize>>10)
	}
	dir := filepath.Dir(path)
	// $PWD may lead here through a link, and then ".." cannot be taken off it.
	if here, err := syscall.Getwd(); err == nil && strings.HasPrefix(dir, "..") {
		dir = filepath.Join(here, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := parseTree(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	r := reader{Schema: schema, file: &File{Path: path, Dir: dir, profiles: map[string][]*Section{}}}
	r.readTop(root)
	if r.err != nil {
		return nil, r.err
	}
	return r.file, nil
}

// Sections returns the sections that apply with a profile, which may be "", in rising priority.
func (f *File) Sections(profile string) ([]*Section, error) {
	own, found := f.profiles[profile]
	if profile != "" && !found {
		return nil, fmt.Errorf("%s: there is no [profile.%s]%s", f.Path, profile, hintOrList(profile, slices.Sorted(maps.Keys(f.profiles))))
	}
	return slices.Concat(f.top, own), nil
}

// Values returns what the file and any of its profiles say for a key, in no order.
func (f *File) Values(key string) (texts []string) {
	for _, s := range slices.Concat(append(slices.Collect(maps.Values(f.profiles)), f.top)...) {
		for _, word := range s.Settings[key] {
			texts = append(texts, word.Text)
		}
	}
	return texts
}

// CheckNeeds returns an error if a key needs names a fixture that neither the file declares nor
// one of the programs sets up.
func (f *File) CheckNeeds(programs []*model.Program) error {
	exists := map[string]bool{}
	for _, fixture := range f.Fixtures {
		exists[fixture.Name] = true
	}
	for _, program := range programs {
		for _, name := range program.Sharing.SetsUp {
			exists[name] = true
		}
	}
	for _, need := range f.needs {
		if !exists[need.Text] {
			return fmt.Errorf("%s:%d: needs: there is no [fixture.%s]%s", f.Path, need.Line, need.Text, hintOrList(need.Text, slices.Sorted(maps.Keys(exists))))
		}
	}
	return nil
}

// hintOrList suggests the name that is closest to word, or else all, if they are few.
func hintOrList(word string, names []string) string {
	if hint := suggest.Hint(word, names); hint != "" || len(names) == 0 || len(names) > 10 {
		return hint
	}
	return "; want one of " + strings.Join(names, ", ")
}
