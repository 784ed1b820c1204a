// Package shebang reads the "#!" line of a test program.
package shebang

import (
	"io"
	"os"
	"runtime"
	"strings"
)

// maxHead is the longest #! line that any of the kernels reads.
const maxHead = 4096

// Head returns the start of a regular file, and nil for any other kind: reading
// a pipe would block, or take its text from the shell.
func Head(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxHead))
}

// A Line is what a file's first line says, and how it was saved.
type Line struct {
	// Script is set if the line starts with "#!", even behind a byte order mark.
	Script bool
	// Words follow the "#!".
	Words     []string
	BOM, CRLF bool
	// TrailingBlank is set if a space or a tab ends the line.
	TrailingBlank bool
}

// Parse reads the first line of head.
func Parse(head string) (l Line) {
	text, _, _ := strings.Cut(head, "\n")
	text, l.BOM = strings.CutPrefix(text, "\uFEFF")
	text, l.CRLF = strings.CutSuffix(text, "\r")
	if text, l.Script = strings.CutPrefix(text, "#!"); l.Script {
		l.Words = strings.Fields(text)
		l.TrailingBlank = strings.TrimRight(text, " \t") != text
	}
	return l
}

// KeepsTrailingBlank is true where the kernel leaves such a blank in the
// interpreter's argument.
const KeepsTrailingBlank = runtime.GOOS == "netbsd"

// Interpreter returns the program that a kernel would start, or "".
func (l Line) Interpreter() string {
	if l.BOM || len(l.Words) == 0 {
		return ""
	}
	return l.Words[0]
}
