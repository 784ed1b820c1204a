package suite

import (
	"fmt"
	"path/filepath"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/protocol"
)

// defaultSuite is the name of the suite that programs have without a suite file.
const defaultSuite = "default"

// FromPrograms makes a suite of the programs at paths, rooted in the current
// directory. Unless force gives their interface, it is told from each file's
// content: ATF for a program that is built on an ATF library or on this
// module's package atf, or is run by atf-sh, and plain for any other.
func FromPrograms(paths []string, force *model.Interface) (*Suite, error) {
	root, err := absolute(".")
	if err != nil {
		return nil, err
	}
	s := &Suite{Root: root, buildRoot: root}
	seen := map[string]bool{}
	for _, given := range paths {
		file, err := absolute(given)
		if err != nil {
			return nil, err
		}
		program := &model.Program{ID: filepath.ToSlash(file), Path: executable(file), Suite: defaultSuite}
		if isDir(program.Path) {
			return nil, fmt.Errorf("%s is a directory, not a test program", given)
		}
		if id, ok := idBelow(root, file); ok {
			program.ID = id
		} else if !filepath.IsAbs(given) {
			program.ID = filepath.ToSlash(filepath.Clean(given))
		}
		if seen[program.Path] || seen[program.ID] {
			continue
		}
		seen[program.Path], seen[program.ID] = true, true
		if force != nil {
			program.Interface = *force
		} else {
			program.Interface = protocol.Recognise(program.Path)
		}
		s.Programs = append(s.Programs, program)
	}
	return s, nil
}
