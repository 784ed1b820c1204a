package suite

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/model"
	"github.com/atfrun/atfrun/atf/suite/internal/textfile"
)

// looseSuite is the name of the suite that programs have without a suite file.
const looseSuite = "default"

// FromPrograms makes a suite of the programs at paths, rooted in the current
// directory. Unless force gives their interface, it is told from each file's
// content: ATF for a program that is built on an ATF library or on this
// module's package atf, or is run by atf-sh, and plain for any other.
func FromPrograms(paths []string, force *model.Interface) (*Suite, error) {
	root, err := os.Getwd()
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
		program := &model.Program{ID: filepath.ToSlash(file), Path: executable(file), Suite: looseSuite}
		if isDir(program.Path) {
			return nil, fmt.Errorf("%s is a directory, not a test program", given)
		}
		if relative, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(relative) {
			program.ID = filepath.ToSlash(relative)
		} else if !filepath.IsAbs(given) {
			program.ID = filepath.ToSlash(filepath.Clean(given))
		}
		if seen[program.Path] {
			continue
		}
		seen[program.Path] = true
		if force != nil {
			program.Interface = *force
		} else if !isATF(program.Path) {
			program.Interface = model.Plain
		}
		s.Programs = append(s.Programs, program)
	}
	return s, nil
}

func isATF(file string) bool {
	head := readHead(file)
	line, isScript := strings.CutPrefix(head, "#!")
	if !isScript {
		return isATFBinary(file)
	}
	if strings.Contains(head, "temporary wrapper script for .libs/") {
		// libtool leaves a script in the place of a program that is not installed.
		return isATFBinary(filepath.Join(filepath.Dir(file), ".libs", filepath.Base(file)))
	}
	line, _, _ = strings.Cut(line, "\n")
	return runsAtfSh(strings.Fields(line))
}

// runsAtfSh reports whether the words of a "#!" line start atf-sh or "atfrun sh".
func runsAtfSh(words []string) bool {
	for i, word := range words {
		switch name := path.Base(strings.TrimPrefix(word, "-S")); {
		case name == "atf-sh":
			return true
		case name == "atfrun":
			return i+1 < len(words) && words[i+1] == "sh"
		case name != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "="):
			return false
		}
	}
	return false
}

// readHead returns the start of a regular file as text, or nothing.
func readHead(file string) string {
	f := openRegular(file)
	if f == nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 1024))
	return textfile.Decode(head)
}

// openRegular returns nil for what cannot be read, which running it will explain.
func openRegular(file string) *os.File {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, _ := os.Open(file)
	return f
}

// isATFBinary looks for strings that survive stripping, in any object format.
func isATFBinary(file string) bool {
	f := openRegular(file)
	if f == nil {
		return false
	}
	defer f.Close()
	// A "|" in each keeps this program from holding the very strings it seeks.
	var (
		isGo    = newMark("\xff Go build|inf:")
		goMain  = newMark("github.com/atfrun/atfrun/atf.|Main\x00") // in the table of functions
		cMain   = newMark("atf_tp_|main\x00")                       // imported from the shared library
		cxxMain = newMark("_ZN3atf5tests|6run_tpE")
		header  = newMark("Content-Type: application/X-atf-|tp; version=") // printed by a static library
		ident   = newMark("ident|: ")
		binary  = newMark("\x00")
	)
	findMarks(f, isGo, goMain, cMain, cxxMain, header, ident, binary)
	if isGo.found {
		return goMain.found
	}
	return binary.found && (cMain.found || cxxMain.found || header.found && ident.found)
}

type mark struct {
	text  []byte
	found bool
}

func newMark(text string) *mark { return &mark{text: []byte(strings.Replace(text, "|", "", 1))} }

func findMarks(r io.Reader, marks ...*mark) {
	const overlap = 64 // No mark is longer.
	buffer := make([]byte, 256<<10)
	for kept := 0; slices.ContainsFunc(marks, func(m *mark) bool { return !m.found }); kept = overlap {
		n, err := io.ReadFull(r, buffer[kept:])
		for _, m := range marks {
			m.found = m.found || bytes.Contains(buffer[:kept+n], m.text)
		}
		if err != nil {
			return
		}
		copy(buffer, buffer[len(buffer)-overlap:])
	}
}
