package suite

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/atfrun/atfrun/atf/model"
)

// A resolver turns a program or directory, as the user typed it, into its ID in a suite.
type resolver struct {
	suite *Suite
	// known holds the IDs of programs and of their directories, and byPath the ID of each file.
	known      map[string]bool
	byPath     map[string]string
	goPackages []*model.Program
}

func newResolver(s *Suite) *resolver {
	if s == nil {
		s = &Suite{}
	}
	return &resolver{suite: s}
}

func (r *resolver) index() {
	if r.known != nil {
		return
	}
	r.known, r.byPath = map[string]bool{}, map[string]string{}
	for _, program := range r.suite.Programs {
		id := path.Clean(program.ID)
		r.byPath[program.Path] = id
		if program.Package != nil {
			r.goPackages = append(r.goPackages, program)
		}
		for dir := range prefixes(id) {
			r.known[dir] = true
		}
	}
}

func (r *resolver) parse(text string) (*pattern, error) {
	if r.suite.fromCMake && text != "" {
		return r.parseTestName(text), nil
	}
	r.index()
	p, err := splitChecked(text)
	if err != nil {
		return nil, err
	}
	// A program's own name may have a colon.
	for i := len(p.Program) + 1; i <= len(text) && !r.known[path.Clean(p.Program)]; i++ {
		if whole := filepath.ToSlash(text[:i]); (i == len(text) || text[i] == ':') && r.known[path.Clean(whole)] {
			p.Program, p.Name = whole, text[min(i+1, len(text)):]
		}
	}
	p.packages = r.packagesOf(p.Program)
	p.Program = r.resolve(p.Program)
	p.glob = strings.ContainsAny(p.Program+p.Name, "*?[{") || p.Program == everything && p.Name != ""
	p.glob = p.glob && doublestar.ValidatePattern(p.Name) && (r.known[p.Program] || doublestar.ValidatePattern(p.Program))
	return p, nil
}

// parseTestName reads a filter of a CMake build. Every case there is called main, so the
// text before ":main" is a test's name, whatever colons or dots it has. The name is read as
// a glob only if no test has it.
func (r *resolver) parseTestName(text string) *pattern {
	if r.known == nil {
		r.known = map[string]bool{}
		for _, program := range r.suite.Programs {
			r.known[program.ID] = true
		}
	}
	name, _ := strings.CutSuffix(text, ":"+model.MainCase)
	if !r.known[name] && (r.known[text] || name == "") {
		name = text
	}
	p := &pattern{CaseID: model.CaseID{Program: name}, text: text, fromCMake: true}
	if r.known[name] {
		p.Name = model.MainCase
	} else {
		p.glob = strings.ContainsAny(name, "*?[{") && doublestar.ValidatePattern(name)
	}
	return p
}

// resolve reads word as an ID if it can, or else as a path from the current directory.
func (r *resolver) resolve(word string) string {
	id := path.Clean(word)
	if r.known[id] {
		return id
	}
	if fromPath, ok := r.resolvePath(word); ok {
		return fromPath
	}
	if id == "." {
		return everything
	}
	return id
}

func (r *resolver) resolvePath(word string) (string, bool) {
	file, err := absolute(word)
	if err != nil || r.suite.Root == "" {
		return "", false
	}
	if id, ok := r.byPath[file]; ok {
		return id, true
	}
	for _, resolve := range []func(string) string{filepath.Clean, resolveLinks} {
		for _, root := range []string{r.suite.buildRoot, r.suite.Root} {
			relative, err := filepath.Rel(resolve(root), resolve(file))
			switch id := filepath.ToSlash(relative); {
			case err != nil || !filepath.IsLocal(relative):
			case id == ".":
				return everything, true
			case r.known[id] || strings.HasSuffix(word, "/"+id):
				// The path is inside the suite, though it may be a glob or misspelled.
				return id, true
			}
		}
	}
	return "", false
}
