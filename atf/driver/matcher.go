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
	// ids maps a program's ID in the run to that ID, where the two differ.
	programs []*model.Program
	ids      map[string]string
	// isPartial says that the command line has chosen which programs the suite has.
	isPartial bool
}

// An origin is the place of a filter in the project file.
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
	view := m.suiteFromFile(source)
	m.programs = view.Programs
	var err error
	m.filter, err = suite.NewFilter(view, patterns, nil)
	return m, err
}

// suiteFromFile returns the suite with its programs named from the file's directory. It has no
// root, so that no filter is taken for a path from the current directory.
func (m *matcher) suiteFromFile(source *Source) *suite.Suite {
	loaded := source.Suite
	if named := source.Settings.Kyuafile; named != "" || isSuite(".") {
		m.isPartial = isCMakeBuild(cmp.Or(named, ".")) && !isFile(filepath.Join(loaded.Root, cmakeCache))
		view := *loaded
		view.Root = ""
		return &view
	}
	view, isHere := &suite.Suite{}, isSameFile(loaded.Root, m.file.Dir)
	m.isPartial = !isHere || !slices.Contains(source.Settings.Filters, "./...")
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

func (m *matcher) idFromFile(id model.CaseID) model.CaseID {
	id.Program = cmp.Or(m.ids[id.Program], id.Program)
	return id
}

// sections returns the sorted indexes of the sections that match a case or, if id has no Name,
// a whole program.
func (m *matcher) sections(id model.CaseID) []int {
	matched := m.filter.Matching(m.idFromFile(id))
	for i, position := range matched {
		matched[i] = m.origins[position].section
	}
	return slices.Compact(matched)
}

// skipUnlisted marks as used the filters that may match a case of a program that is not to be
// listed, since nothing will show whether they do.
func (m *matcher) skipUnlisted(listed []*model.Program) {
	isListed := make(map[string]bool, len(listed))
	for _, program := range listed {
		isListed[m.idFromFile(model.CaseID{Program: program.ID}).Program] = true
	}
	for _, program := range m.filter.Programs(m.programs) {
		if !isListed[program.ID] {
			m.filter.Match(model.CaseID{Program: program.ID, Name: model.ListingCase})
		}
	}
}

// markUsed notes which filters match a case, whether or not it is selected.
func (m *matcher) markUsed(id model.CaseID) { m.filter.Match(m.idFromFile(id)) }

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
	return !isLoaded && (m.isPartial || gotool.HasGoFiles(file) || isPath(program) && isFile(file))
}
