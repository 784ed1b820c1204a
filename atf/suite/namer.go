package suite

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A namer finds what a user's word for a program or directory is called in a suite.
type namer struct {
	suite *Suite
	// known holds the IDs of programs and of their directories, and byPath the ID of each file.
	known  map[string]bool
	byPath map[string]string
}

func newNamer(s *Suite) *namer {
	if s == nil {
		s = &Suite{}
	}
	return &namer{suite: s}
}

func (n *namer) index() {
	if n.known != nil {
		return
	}
	n.known, n.byPath = map[string]bool{}, map[string]string{}
	for _, program := range n.suite.Programs {
		id := path.Clean(program.ID)
		n.byPath[program.Path] = id
		for dir := range ancestry(id) {
			n.known[dir] = true
		}
	}
}

func (n *namer) parse(text string) (*pattern, error) {
	n.index()
	p, err := splitChecked(text)
	if err != nil {
		return nil, err
	}
	// A program's own name may have a colon.
	for i := len(p.Program) + 1; i <= len(text) && !n.known[path.Clean(p.Program)]; i++ {
		if whole := filepath.ToSlash(text[:i]); (i == len(text) || text[i] == ':') && n.known[path.Clean(whole)] {
			p.Program, p.Name = whole, text[min(i+1, len(text)):]
		}
	}
	p.Program = n.name(p.Program)
	p.glob = strings.ContainsAny(p.Program+p.Name, "*?[{") || p.Program == everything && p.Name != ""
	p.glob = p.glob && doublestar.ValidatePattern(p.Name) && (n.known[p.Program] || doublestar.ValidatePattern(p.Program))
	return p, nil
}

// name prefers to read a word as an ID, and else as a path from the current directory.
func (n *namer) name(word string) string {
	id := path.Clean(word)
	if n.known[id] {
		return id
	}
	if fromPath, ok := n.nameOfPath(word); ok {
		return fromPath
	}
	if id == "." {
		return everything
	}
	return id
}

func (n *namer) nameOfPath(word string) (string, bool) {
	file, err := absolute(word)
	if err != nil || n.suite.Root == "" {
		return "", false
	}
	if id, ok := n.byPath[file]; ok {
		return id, true
	}
	for _, resolve := range []func(string) string{filepath.Clean, resolveLinks} {
		for _, root := range []string{n.suite.buildRoot, n.suite.Root} {
			relative, err := filepath.Rel(resolve(root), resolve(file))
			switch id := filepath.ToSlash(relative); {
			case err != nil || !filepath.IsLocal(relative):
			case id == ".":
				return everything, true
			case n.known[id] || strings.HasSuffix(word, "/"+id):
				// The word leads into the suite, even if to a glob or a mistake.
				return id, true
			}
		}
	}
	return "", false
}

func resolveLinks(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	return file
}
