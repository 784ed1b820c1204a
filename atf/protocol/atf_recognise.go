package protocol

import (
	"bytes"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/atfrun/atfrun/internal/shebang"
)

func (atfKind) recognises(file string) bool {
	// A script that was saved wrongly is still ATF's, and is told of that when it is run.
	head, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(headOf(file)))
	line := shebang.Parse(head)
	if !line.Script {
		return isATFBinary(file)
	}
	if strings.Contains(head, "temporary wrapper script for .libs/") {
		// libtool leaves a script in the place of a program that is not installed.
		return isATFBinary(filepath.Join(filepath.Dir(file), ".libs", filepath.Base(file)))
	}
	command := shebang.Split(line.Text)
	name := path.Base(command.Name)
	return name == "atf-sh" || name == "atfrun" && len(command.Args) > 0 && command.Args[0] == "sh"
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
