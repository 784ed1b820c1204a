package shell

import (
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

const maxFirstLine = 4096

// A firstLine is what a script's first line says and how it was saved.
type firstLine struct {
	interpreter string // "" without #!; behind env, the program that env would run
	args        []string
	bom, crlf   bool
}

func readFirstLine(script string) (firstLine, error) {
	// Reading a pipe would block, or take its text from the shell.
	if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() {
		return firstLine{}, err
	}
	file, err := os.Open(script)
	if err != nil {
		return firstLine{}, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, maxFirstLine))
	return parseFirstLine(string(head)), err
}

func parseFirstLine(head string) (f firstLine) {
	line, _, _ := strings.Cut(head, "\n")
	line, f.bom = strings.CutPrefix(line, "\uFEFF")
	line, f.crlf = strings.CutSuffix(line, "\r")
	line, ok := strings.CutPrefix(line, "#!")
	words := strings.Fields(line)
	if !ok || len(words) == 0 {
		return f
	}
	if path.Base(words[0]) == "env" && len(words) > 1 {
		words = words[1:]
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
