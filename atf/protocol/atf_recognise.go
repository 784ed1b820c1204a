package protocol

import (
	"bytes"
	"io"
	"iter"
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
	// A script with a byte order mark is still an ATF program. The mark is reported when
	// the script is run.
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

// openRegular returns nil unless file is a readable regular file. Running the
// program will report the cause.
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
	// A "|" in each string, which newSearchString removes, keeps atfrun's own binary
	// from matching.
	var (
		isGo    = newSearchString("\xff Go build|inf:")
		goMain  = newSearchString("github.com/atfrun/atfrun/atf.|Main\x00") // in the table of functions
		cMain   = newSearchString("atf_tp_|main\x00")                       // imported from the shared library
		cxxMain = newSearchString("_ZN3atf5tests|6run_tpE")
		header  = newSearchString("Content-Type: application/X-atf-|tp; version=") // printed by a static library
		ident   = newSearchString("ident|: ")
		binary  = newSearchString("\x00")
	)
	findStrings(f, isGo, goMain, cMain, cxxMain, header, ident, binary)
	if isGo.found {
		return goMain.found
	}
	return binary.found && (cMain.found || cxxMain.found || header.found && ident.found)
}

type searchString struct {
	text  []byte
	found bool
}

func newSearchString(text string) *searchString {
	return &searchString{text: []byte(strings.Replace(text, "|", "", 1))}
}

func findStrings(r io.Reader, wanted ...*searchString) {
	const overlap = 64 // No search string is longer.
	for chunk := range overlappingChunks(r, overlap) {
		for _, s := range wanted {
			s.found = s.found || bytes.Contains(chunk, s.text)
		}
		if !slices.ContainsFunc(wanted, func(s *searchString) bool { return !s.found }) {
			return
		}
	}
}

// overlappingChunks yields a stream in pieces, so that any text of up to overlap
// bytes is whole in at least one.
func overlappingChunks(r io.Reader, overlap int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, 256<<10)
		for kept := 0; ; kept = overlap {
			n, err := io.ReadFull(r, buffer[kept:])
			if !yield(buffer[:kept+n]) || err != nil {
				return
			}
			copy(buffer, buffer[len(buffer)-overlap:])
		}
	}
}
