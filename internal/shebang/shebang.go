// Package shebang reads the "#!" line of a script. It needs only the standard
// library, since proclist uses it.
package shebang

import (
	"io"
	"os"
	"runtime"
	"strings"
)

// maxHead is the longest #! line that any of the kernels reads.
const maxHead = 4096

// Head returns the start of a regular file, and nil for any other kind: reading a
// pipe would block, or consume text that the shell is to read.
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
	// Text follows the "#!". It has no line end.
	Text string
	// BOM is set if a UTF-8 byte order mark comes first. The kernel then sees no "#!".
	BOM bool
	// UTF16 is set if the file starts with UTF-16's mark. The line is not read.
	UTF16 bool
	CRLF  bool
}

// Read returns the first line of the file at path.
func Read(path string) (Line, error) {
	head, err := Head(path)
	return Parse(string(head)), err
}

// Parse reads the first line of head. It reports byte order marks and does not
// decode by them, because the kernel does not.
func Parse(head string) (l Line) {
	l.UTF16 = strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff")
	text, _, _ := strings.Cut(head, "\n")
	text, l.BOM = strings.CutPrefix(text, "\uFEFF")
	l.CRLF = strings.HasSuffix(text, "\r")
	if text, l.Script = strings.CutPrefix(text, "#!"); l.Script {
		l.Text, _, l.CRLF = strings.Cut(text, "\r") // a file with bare CRs is all one line
	}
	return l
}

// Interpreter returns the program that a kernel would start, or "".
func (l Line) Interpreter() string {
	if l.BOM {
		return ""
	}
	name, _ := cutWord(l.Text)
	return name
}

// Defect says how the file was saved in a way that kernels and shells trip
// over, and what to do about it. It is "" for a file that is in order.
func (l Line) Defect() string {
	switch {
	case l.UTF16:
		return "it is UTF-16 text (save it as UTF-8 without a byte order mark)"
	case l.BOM:
		return "a byte order mark comes before its #! line (save it as UTF-8 without one)"
	case l.CRLF:
		return "the script has CRLF line ends (convert it to LF, as dos2unix does)"
	}
	return ""
}

// EnvGetsTrailingBlank reports whether env would be given a program's name with a
// blank at its end. NetBSD's kernel leaves the one that ends the line in place.
func (l Line) EnvGetsTrailingBlank() bool {
	c := Split(l.Text)
	return runtime.GOOS == "netbsd" && c.ViaEnv && c.Rest != strings.TrimRight(c.Rest, blanks) && !strings.HasPrefix(c.Rest, "-")
}
