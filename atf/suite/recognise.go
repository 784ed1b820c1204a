package suite

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/shebang"
	"github.com/atfrun/atfrun/atf/suite/internal/textfile"
)

// isATF tells an ATF program by its content, never by running it.
func isATF(file string) bool {
	head := readHead(file)
	line := shebang.Parse(head)
	if !line.Script {
		return isATFBinary(file)
	}
	if strings.Contains(head, "temporary wrapper script for .libs/") {
		// libtool leaves a script in the place of a program that is not installed.
		return isATFBinary(filepath.Join(filepath.Dir(file), ".libs", filepath.Base(file)))
	}
	return runsAtfSh(line.Words)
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
	head, _ := shebang.Head(file) // running it will explain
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
