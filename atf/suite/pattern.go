package suite

import (
	"iter"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/atfrun/atfrun/atf/model"
)

// everything is the directory pattern that matches every program. No ID is empty.
const everything = ""

// A pattern is one argument of a filter. An empty Name stands for every case.
type pattern struct {
	model.CaseID
	text string
	// glob means that the pattern has wildcards. It still matches its own text literally.
	glob bool
	// fromCMake lets "*" match a slash, since the program's ID is a test's name and not a path.
	fromCMake bool
	// packages, if not nil, holds the IDs of the only programs that it matches.
	packages map[string]bool
	used     bool
	// position counts the patterns that were added to its set before it.
	position int
}

// A patternSet finds plain patterns by look-up, so that many cost no more than a few.
type patternSet struct {
	all, globs []*pattern
	exact      map[model.CaseID][]*pattern
	// ofProgram holds the plain patterns that name a case.
	ofProgram map[string][]*pattern
}

func (s *patternSet) add(p *pattern) {
	if s.exact == nil {
		s.exact, s.ofProgram = map[model.CaseID][]*pattern{}, map[string][]*pattern{}
	}
	p.position, s.all = len(s.all), append(s.all, p)
	if p.glob || p.packages != nil {
		s.globs = append(s.globs, p)
	}
	if p.packages != nil {
		return
	}
	s.exact[p.CaseID] = append(s.exact[p.CaseID], p)
	if p.Name != "" {
		s.ofProgram[p.Program] = append(s.ofProgram[p.Program], p)
	}
}

// matching yields the patterns that match a case or, if id has no Name, all of a program.
func (s *patternSet) matching(id model.CaseID) iter.Seq[*pattern] {
	var named []*pattern
	if id.Name != "" {
		named = s.exact[id]
	}
	return s.find(id.Program, named, func(p *pattern) bool {
		return p.Name == "" || id.Name != "" && matchName(p.Name, id.Name)
	})
}

// mayMatch yields the patterns that may match some case of a program.
func (s *patternSet) mayMatch(program string) iter.Seq[*pattern] {
	return s.find(program, s.ofProgram[program], func(*pattern) bool { return true })
}

// find yields named, the patterns for the program's directories, and the globs
// that match the program and satisfy matchesCase.
func (s *patternSet) find(program string, named []*pattern, matchesCase func(*pattern) bool) iter.Seq[*pattern] {
	return func(yield func(*pattern) bool) {
		each := func(patterns []*pattern) bool {
			for _, p := range patterns {
				if !yield(p) {
					return false
				}
			}
			return true
		}
		if !each(named) || !each(s.exact[model.CaseID{Program: everything}]) {
			return
		}
		for dir := range prefixes(program) {
			if !each(s.exact[model.CaseID{Program: dir}]) {
				return
			}
		}
		for _, p := range s.globs {
			if matchesCase(p) && p.matchesProgram(program) && !yield(p) {
				return
			}
		}
	}
}

func (s *patternSet) anyMayMatch(program string) bool {
	for range s.mayMatch(program) {
		return true
	}
	return false
}

func (s *patternSet) matches(id model.CaseID) bool {
	for range s.matching(id) {
		return true
	}
	return false
}

// prefixes yields "a", "a/b" and "a/b/c" for "a/b/c". As in kyua, a leading "." is not yielded.
func prefixes(id string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 1; i < len(id); i++ {
			if id[i] == '/' && id[:i] != "." && !yield(id[:i]) {
				return
			}
		}
		yield(id)
	}
}

func (p *pattern) matchesProgram(program string) bool {
	if p.packages != nil {
		return p.packages[program]
	}
	return matchProgram(p.Program, program) || p.fromCMake && matchName(p.Program, program)
}

func matchProgram(glob, program string) bool {
	for dir := range prefixes(program) {
		if glob == everything || glob == dir || doublestar.MatchUnvalidated(glob, dir) {
			return true
		}
	}
	return false
}

// matchName lets "*" match a slash, which in a case's name separates nothing.
func matchName(glob, name string) bool {
	return glob == name || doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
}

// SplitPattern divides a filter's pattern at the colon before the case's name,
// skipping the colon of a Windows drive. The name is empty if there is none.
func SplitPattern(text string) (program, name string) {
	drive := 0
	if filepath.IsAbs(text) { // "t:case" is a case, even where t is a drive.
		drive = len(filepath.VolumeName(text))
	}
	program, name, _ = strings.Cut(text[drive:], ":")
	return text[:drive] + program, name
}

func splitChecked(text string) (*pattern, error) {
	program, name := SplitPattern(text)
	switch {
	case text == "":
		return nil, kyuaError("Test filter cannot be empty")
	case program == "":
		return nil, kyuaError("Program name component in '" + text + "' is empty")
	case name == "" && program != text:
		return nil, kyuaError("Test case component in '" + text + "' is empty")
	}
	return &pattern{CaseID: model.CaseID{Program: filepath.ToSlash(program), Name: name}, text: text}, nil
}

func parseKyuaPattern(text string) (*pattern, error) {
	p, err := splitChecked(text)
	if err != nil {
		return nil, err
	}
	if path.IsAbs(p.Program) || filepath.IsAbs(p.Program) {
		return nil, kyuaError("Program name '" + p.Program + "' must be relative to the test suite, not absolute")
	}
	p.Program = model.NormalizePath(p.Program)
	p.text = strings.TrimSuffix(p.String(), ":")
	return p, nil
}
