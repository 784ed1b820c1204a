package driver

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/atfrun/atfrun/atf/driver/internal/project"
	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite"
)

// A matcher holds the filters of a project file. They mean the same from whichever
// directory the run is started, and whichever part of the tests it is given.
type matcher struct {
	file   *project.File
	filter *suite.Filter
	// origins says where each of the filter's patterns came from.
	origins []origin
	// programs are the suite's, with the IDs that they have from the file's directory.
	// ids gives those that differ.
	programs []*model.Program
	ids      map[string]string
	// isPart says that the command line has chosen which programs the suite has.
	isPart bool
}

type origin struct {
	project.Word
	// section is an index of projectSettings.sections, or exclusion.
	section int
}

// exclusion stands for the key exclude among sections. It sorts first.
const exclusion = -1

// newMatcher returns nil if the file has no filter.
func newMatcher(source *Source) (*matcher, error) {
	p := source.project
	m := &matcher{file: p.file, ids: map[string]string{}}
	for _, word := range p.exclusions() {
		m.origins = append(m.origins, origin{word, exclusion})
	}
	for i, section := range p.sections {
		for _, word := range section.Match {
			m.origins = append(m.origins, origin{word, i})
		}
	}
	if len(m.origins) == 0 {
		return nil, nil
	}
	var patterns []string
	for _, o := range m.origins {
		patterns = append(patterns, o.Text)
	}
	view := m.viewOf(source)
	m.programs = view.Programs
	var err error
	m.filter, err = suite.NewFilter(view, patterns, nil)
	return m, err
}

// viewOf returns the suite as the file sees it. That has no root, so that no filter is
// taken for a path from the current directory.
func (m *matcher) viewOf(source *Source) *suite.Suite {
	loaded := source.Suite
	if named := source.Settings.Kyuafile; named != "" || isSuite(".") {
		m.isPart = isCMakeBuild(cmp.Or(named, ".")) && !isFile(filepath.Join(loaded.Root, cmakeCache))
		view := *loaded
		view.Root = ""
		return &view
	}
	view, isHere := &suite.Suite{}, isSameFile(loaded.Root, m.file.Dir)
	m.isPart = !isHere || !slices.Contains(source.Settings.Filters, "./...")
	top := withoutLinks(m.file.Dir)
	for _, program := range loaded.Programs {
		place := filepath.Join(withoutLinks(filepath.Dir(program.Path)), path.Base(program.ID))
		if program.Package != nil {
			place = withoutLinks(program.Package.SourceDir)
		}
		if below, err := filepath.Rel(top, place); !isHere && err == nil && filepath.IsLocal(below) {
			m.ids[program.ID] = filepath.ToSlash(below)
			program = new(*program)
			program.ID = filepath.ToSlash(below)
		}
		view.Programs = append(view.Programs, program)
	}
	// Where there is a package at the top, "." means that one even in a run without it.
	if gotool.HasGoFiles(m.file.Dir) && slices.ContainsFunc(view.Programs, func(p *model.Program) bool { return p.Package != nil }) {
		view.Programs = append(view.Programs, &model.Program{ID: "."})
	}
	return view
}

func withoutLinks(file string) string {
	resolved, _ := filepath.EvalSymlinks(file)
	return cmp.Or(resolved, file)
}

func (m *matcher) inFile(id model.CaseID) model.CaseID {
	id.Program = cmp.Or(m.ids[id.Program], id.Program)
	return id
}

// sections returns, in rising order, those that match a case or, if id has no Name, all of a program.
func (m *matcher) sections(id model.CaseID) []int {
	matched := m.filter.Matching(m.inFile(id))
	for i, position := range matched {
		matched[i] = m.origins[position].section
	}
	return slices.Compact(matched)
}

// expect is told which programs are to be listed. A filter for a case of any other may be right.
func (m *matcher) expect(listed []*model.Program) {
	isListed := make(map[string]bool, len(listed))
	for _, program := range listed {
		isListed[m.inFile(model.CaseID{Program: program.ID}).Program] = true
	}
	for _, program := range m.filter.Programs(m.programs) {
		if !isListed[program.ID] {
			m.filter.Match(model.CaseID{Program: program.ID, Name: model.ListingCase})
		}
	}
}

// see notes which filters match a case, whether or not it is selected.
func (m *matcher) see(id model.CaseID) { m.filter.Match(m.inFile(id)) }

// unmatched returns a warning for each filter that would match nothing in any run.
func (m *matcher) unmatched() (warnings []string) {
	origins := m.origins
	for _, u := range m.filter.Unmatched() {
		origins = origins[slices.IndexFunc(origins, func(o origin) bool { return o.Text == u.Pattern }):]
		if !m.mayMeanOtherPrograms(u.Pattern) {
			warnings = append(warnings, fmt.Sprintf("%s:%d: %s", m.file.Path, origins[0].Line, describeUnmatched("filter", u)))
		}
		origins = origins[1:]
	}
	return warnings
}

// mayMeanOtherPrograms reports whether a filter may be for programs that are in a suite only
// when the command line names them.
func (m *matcher) mayMeanOtherPrograms(filter string) bool {
	program, _ := suite.SplitPattern(filter)
	id, file := path.Clean(program), filepath.Join(m.file.Dir, program)
	isLoaded := slices.ContainsFunc(m.programs, func(p *model.Program) bool { return path.Clean(p.ID) == id })
	return !isLoaded && (m.isPart || gotool.HasGoFiles(file) || isPath(program) && isFile(file))
}
