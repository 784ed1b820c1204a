package shell

import (
	"fmt"
	"path"
	"strings"

	"github.com/atfrun/atfrun/atf/internal/shebang"
)

// A firstLine is what a script's first line says and how it was saved.
type firstLine struct {
	interpreter string // "" without #!; behind env, the program that env would run
	args        []string
	bom, crlf   bool
	// blankInName is set if the kernel would give env a name that ends in a blank.
	blankInName bool
}

func readFirstLine(script string) (firstLine, error) {
	head, err := shebang.Head(script)
	return parseFirstLine(string(head)), err
}

func parseFirstLine(head string) firstLine {
	line := shebang.Parse(head)
	f, words := firstLine{bom: line.BOM, crlf: line.CRLF}, line.Words
	if len(words) == 0 {
		return f
	}
	if path.Base(words[0]) == "env" && len(words) > 1 {
		words = words[1:]
		f.blankInName = shebang.KeepsTrailingBlank && line.TrailingBlank && !strings.HasPrefix(words[0], "-")
		if glued, split := strings.CutPrefix(words[0], "-S"); split && glued != "" {
			words[0] = glued
		} else if split && len(words) > 1 {
			words = words[1:]
		}
	}
	f.interpreter, f.args = words[0], words[1:]
	return f
}

func (f firstLine) namesAtfSh() bool { return path.Base(f.interpreter) == "atf-sh" }

// defect names a way of saving the script that kernels and shells trip over.
func (f firstLine) defect(script string) error {
	switch {
	case f.bom:
		return fmt.Errorf("%s starts with a byte order mark (BOM), which hides its #! line; save it as UTF-8 without one", script)
	case f.crlf:
		return fmt.Errorf("%s has CRLF line ends, and a shell takes each CR for part of a command; convert it to LF, as dos2unix does", script)
	}
	return nil
}
