package suite

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/gotool"
	"github.com/atfrun/atfrun/atf/model"
)

// NameLookup returns a function that reports whether the PROGRAM part of a filter names one
// of the suite's programs, or a directory of them. It ignores programs that are added later.
func (s *Suite) NameLookup() func(word string) bool {
	r := newResolver(new(*s))
	return func(word string) bool {
		r.index()
		id := r.resolve(filepath.ToSlash(word))
		return r.known[id] || id == everything && len(r.known) > 0
	}
}

// AddGoPackage adds the tests of a Go package as a program. patterns are the words,
// such as "./...", that the package was found by. In a [Filter], each of them then selects
// exactly the packages that were added with it.
//
// The program's ID is the package's directory, if that is below the suite's Root and isFree
// accepts it. Otherwise it is the import path.
func (s *Suite) AddGoPackage(p model.GoPackage, patterns []string, isFree func(id string) bool) {
	if s.packages == nil {
		s.packages = map[string]map[string]bool{}
	}
	id := p.ImportPath
	if p.SourceDir != "" {
		if dir, below := idBelow(s.Root, p.SourceDir+string(filepath.Separator)); below && isFree(dir) {
			id = dir
		}
	}
	s.Programs = append(s.Programs, &model.Program{ID: id, Suite: defaultSuite, Interface: model.GoTest, Dir: p.SourceDir, Package: &p})
	for _, pattern := range patterns {
		if s.packages[pattern] == nil {
			s.packages[pattern] = map[string]bool{}
		}
		s.packages[pattern][path.Clean(id)] = true
	}
}

// packagesOf returns the IDs of the Go packages that word stands for, or nil if it is no
// pattern of packages. It also knows an import path or a "DIR/..." that the go command
// was not asked about, as in an exclusion.
func (r *resolver) packagesOf(word string) (ids map[string]bool) {
	if ids = r.suite.packages[word]; ids != nil {
		return ids
	}
	if id := r.resolve(word); r.known[id] {
		return r.withoutPackagesBelow(id)
	}
	top, isTree := strings.CutSuffix(path.Clean(word)+"/", ".../")
	for _, program := range r.goPackages {
		id, importPath := path.Clean(program.ID), program.Package.ImportPath
		if importPath == word || isTree && (strings.HasPrefix(id+"/", top) || strings.HasPrefix(importPath+"/", top)) {
			if ids == nil {
				ids = map[string]bool{}
			}
			ids[id] = true
		}
	}
	return ids
}

// withoutPackagesBelow returns the IDs that id stands for if it is a Go package with others
// below it, and otherwise nil. As in Go, naming a package does not select the packages
// below it, whether or not the suite has the package itself.
func (r *resolver) withoutPackagesBelow(id string) map[string]bool {
	isBelow := func(p *model.Program) bool { return strings.HasPrefix(path.Clean(p.ID), id+"/") }
	at := slices.IndexFunc(r.goPackages, func(p *model.Program) bool { return isBelow(p) && p.Package.SourceDir != "" })
	if at < 0 {
		return nil
	}
	below := r.goPackages[at]
	if !gotool.HasGoFiles(strings.TrimSuffix(below.Package.SourceDir, filepath.FromSlash(strings.TrimPrefix(below.ID, id)))) {
		return nil
	}
	ids := map[string]bool{id: true}
	for _, program := range r.suite.Programs {
		if program.Package == nil && isBelow(program) {
			ids[path.Clean(program.ID)] = true
		}
	}
	return ids
}
