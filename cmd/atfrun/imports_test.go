package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/atfrun/atfrun/"

// mayImport says what each part of the project may know of the others. A
// directory belongs to the longest entry above it.
var mayImport = map[string][]string{
	"internal/shebang":      {},
	"internal/setting":      {"atf/model", "atf/suite", "killtree", "proclist"},
	"internal/msys":         {},
	"internal/peb":          {},
	"internal/realpath":     {},
	"internal/threads":      {},
	"internal/sigaction":    {},
	"internal/execvp":       {},
	"internal/cgrouppath":   {},
	"internal/resource":     {"atf/model", "internal/cgrouppath", "internal/threads", "proclist"},
	"internal/buildinfo":    {},
	"internal/caseorder":    {"atf/model"},
	"internal/plansize":     {"atf/model"},
	"internal/treesize":     {},
	"internal/waits":        {"atf/model", "internal/treesize", "proclist"},
	"internal/treewatch":    {"atf/model", "internal/waits", "killtree", "proclist"},
	"internal/stacks":       {"atf/model"},
	"internal/explain":      {"atf/model", "internal/stacks", "internal/treewatch", "internal/waits", "killtree", "proclist"},
	"proclist":              {"internal/peb", "internal/shebang"},
	"killtree":              {"internal/cgrouppath", "internal/msys", "internal/peb", "internal/sigaction", "internal/threads", "proclist"},
	"killtree/bench":        {"internal/cgrouppath", "killtree", "proclist"},
	"killtree/probe":        {"killtree", "proclist"},
	"atf":                   {"atf/internal"},
	"atf/internal":          {"internal/msys", "internal/sigaction"},
	"atf/model":             {"atf/internal"},
	"atf/internal/exittext": {"atf/model"},
	"atf/check":             {"atf/internal", "internal/execvp", "internal/msys", "internal/shebang", "internal/sigaction", "killtree"},
	"atf/shell":             {"atf/internal", "atf/check", "internal/msys", "internal/shebang", "killtree"},
	"atf/protocol":          {"atf/internal", "atf/internal/exittext", "atf/model", "internal/shebang"},
	"atf/suite":             {"atf/internal", "atf/model", "atf/protocol", "internal/shebang", "killtree"},
	"atf/runner":            {"atf/internal", "atf/internal/exittext", "atf/model", "atf/protocol", "atf/check", "atf/shell", "internal/explain", "internal/msys", "internal/realpath", "internal/resource", "internal/shebang", "internal/treewatch", "killtree", "proclist"},
	"atf/driver":            {"atf/internal", "atf/model", "atf/protocol", "atf/runner", "atf/shell", "atf/suite", "internal/setting", "internal/shebang", "internal/buildinfo", "internal/caseorder", "killtree"},
	"report":                {"atf/model", "internal/plansize", "internal/realpath", "internal/treesize"},
}

func partOf(dir string) string {
	for ; dir != "."; dir = filepath.ToSlash(filepath.Dir(dir)) {
		if _, known := mayImport[dir]; known {
			return dir
		}
	}
	return ""
}

// The files are read, and not built, so that those of every system count.
func TestImportsPointOneWay(t *testing.T) {
	const top = "../.."
	checked := 0
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "testdata", "examples", "cmd", "dist"}, entry.Name()) {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		name := filepath.ToSlash(path[len(top)+1:])
		part := partOf(name)
		if part == "" {
			t.Errorf("%s is in no known part", name)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if dir, ours := strings.CutPrefix(imported, module); ours {
				if checked++; partOf(dir) != part && !slices.Contains(mayImport[part], partOf(dir)) {
					t.Errorf("%s imports %s", name, dir)
				}
			} else if imported == "C" || part == "atf/protocol" && imported == "os/exec" {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		return nil
	})
	if err != nil || checked < 50 {
		t.Fatalf("checked only %d imports: %v", checked, err)
	}
}
