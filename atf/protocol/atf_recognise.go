package protocol

import (
	"path"
	"path/filepath"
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

// isATFBinary looks for strings that survive stripping, in any object format.
func isATFBinary(file string) bool {
	f := openRegular(file)
	if f == nil {
		return false
	}
	defer f.Close()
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
